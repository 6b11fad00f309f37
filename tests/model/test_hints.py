"""A caller's `queries` and `entities` are guesses, and are never taken for the report."""

import pytest

PAGES = "".join(
    f"def render_html_{part}(page):\n    return render_html(page, '{part} html')\n"
    for part in ("head", "body", "foot", "menu", "link", "logo", "form", "list", "cell", "card")
)
FILES = {
    "shop/__init__.py": "",
    "shop/html.py": PAGES + "def render_html(page, part):\n    return part\n",
    "shop/files.py": """
        LIMIT = 3

        class Store:
            def close(self):
                self.handle = None

        class Cache(Store):
            def reopen(self, path):
                return self.stale or open(path)

            def evict(self):
                self.stale = None
        """,
}
ISSUE = "A stale file is read after it was deleted"


@pytest.fixture(scope="module")
def repo(make_repo):
    return make_repo(FILES)


def test_a_wrong_guess_leaves_the_issues_own_suspects(repo, ask):
    own = [result.name for result in ask(repo, ISSUE).results[:2]]
    guess = {"entities": ("shop/html.py::render_html",), "queries": ("render html page",)}
    found = ask(repo, ISSUE, **guess, top=5)
    assert {*own, "render_html"} <= {result.name for result in found.results}


def test_a_reason_says_that_it_comes_from_a_hint(repo, ask):
    def reasons(**hints):
        results = ask(repo, ISSUE, top=50, **hints).results
        return {result.name: [reason.text for reason in result.reasons] for result in results}

    own, hinted = reasons(), reasons(entities=("Cache.evict",), queries=("logo",))

    assert hinted["Cache.evict"] == [
        *own["Cache.evict"],
        "by the caller's hints: named as Cache.evict",
    ]
    assert hinted["render_html_logo"] == ['by the caller\'s hints: "logo" is in its name']
    for name, texts in hinted.items():
        assert [text for text in texts if "hints: " not in text] == own.get(name, [])


@pytest.mark.parametrize(
    "entity",
    ["Cache.purge", "Store.evict", "Kiosk.close", "shop/gone.py", "shop/files.py::purge", "purge"],
)
def test_an_unknown_entity_gets_a_note(repo, ask, entity):
    note = f"the code that was searched has no {entity}: check the names in `entities`"
    assert note in ask(repo, ISSUE, entities=("Cache", entity)).notes


def test_known_entities_get_none(repo, ask):
    entities = ("Cache.close", "evict()", "shop.files", "shop/", "files.py", "LIMIT", "Cache.stale")
    notes = ask(repo, ISSUE, entities=(*entities, "shop/files.py::Cache.evict")).notes
    assert not [note for note in notes if "entities" in note]
