"""A file that no language parses is a result when the issue names it or quotes it."""

import pytest

from grepo_indexer.errors import InputError

EMPTY = "Your basket is feeling lonely today"
PAGE = f"""
    <h1>Basket</h1>
    {{% if not items %}}
      <p class="basket-hint">{EMPTY}</p>
    {{% endif %}}
    """
CYTHON = """
    cimport cython

    def mean(double[:] values):
        cdef double total = 0
        return total / len(values)

    cpdef int widen(int size) except -1:
        cdef int wider = size * 2
        return wider
    """
CODE = {
    "shop/cart.py": "\n".join(f"def step_{n}(basket):\n    return basket + {n}" for n in range(12)),
    "shop/pay.py": 'def pay(card):\n    raise ValueError("the bank has declined this card")\n',
}
FILES = CODE | {
    "shop/templates/basket.html": PAGE,
    "shop/templates/sent.html": "<hr>\nYour parcel of {{ what }} left our depot this morning\n",
    "shop/_fast.pyx": CYTHON,
    "shop/static/site.css": "body { margin: 0 }\n.promo-ribbon { color: red }\n",
    "db/schema.sql": "CREATE TABLE orders (\n  id int,\n  shipped_when date\n);\n",
    "deploy/app.yaml": "workers: 2\nqueue_depth: 10\n",
    "shop/locale/de/shop.po": f'msgid "{EMPTY}"\nmsgstr "Dein Korb fühlt sich einsam"\n',
    "shop/locale/zh/shop.po": f'msgid "{EMPTY}"\nmsgstr "抱歉，您的购物车今天很孤单。"\n',  # noqa: RUF001
    "docs/paying.md": "# Paying\n\nRefunds arive within five working days of a return.\n",
    "tests/pages/sample.html": "<p>Nothing to see in this sample</p>\n",
}


@pytest.fixture(scope="module")
def repo(make_repo):
    return make_repo(FILES)


def files(found):
    return {result.path: result for result in found.results if result.kind == "file"}


def reasons(result):
    return [(reason.kind, reason.text) for reason in result.reasons]


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_a_quoted_template(repo, ask, at):
    found = ask(repo, f'Wrong wording\nThe page says "{EMPTY}" after I add an item.', at=at)

    (page,) = files(found).values()
    assert page.rank == 1
    assert (page.path, page.name, page.language) == ("shop/templates/basket.html", "", "html")
    assert (page.start_line, page.end_line, page.focus_lines) == (1, 4, (3,))
    assert page.excerpt[0].text == f'<p class="basket-hint">{EMPTY}</p>'
    assert reasons(page) == [("message", f'holds the text "{EMPTY}"')]
    assert [result.rank for result in found.results] == list(range(1, 11))
    scores = [result.score for result in found.results]
    assert scores == sorted(scores, reverse=True)
    assert {file.path: file.score for file in found.files}[page.path] == page.score
    assert {file.path for file in found.files} == {result.path for result in found.results}


@pytest.mark.parametrize(
    ("issue", "path", "line"),
    [
        ("The promo-ribbon is the wrong colour", "shop/static/site.css", 2),
        ("`shipped_when` loses its time of day", "db/schema.sql", 3),
        (
            'Too early\n"Your parcel of tea left our depot this morning"',
            "shop/templates/sent.html",
            2,
        ),
        ("Too few workers in app.yaml", "deploy/app.yaml", 1),
        ("It is slow\nSee deploy\\app.yaml, line 2.", "deploy/app.yaml", 2),
        ("Bad order\nhttps://github.com/a/b/blob/main/db/schema.sql#L2", "db/schema.sql", 2),
        ("No install\npsql:db/schema.sql:3: ERROR:  syntax error", "db/schema.sql", 3),
        ("No build\nshop/_fast.pyx:8:13: Cannot assign type", "shop/_fast.pyx", 8),
        ("Odd German\nIt says „Dein Korb fühlt sich einsam“.", "shop/locale/de/shop.po", 2),
        ("翻译错误\n页面显示“购物车今天很孤单”是不对的", "shop/locale/zh/shop.po", 2),
        ('Typo\n"Refunds arive within five working days of a return"', "docs/paying.md", 3),
    ],
)
def test_what_leads_to_a_file_and_a_line(repo, ask, issue, path, line):
    found = files(ask(repo, issue))
    assert {path: result.focus_lines[0] for path, result in found.items()} == {path: line}


@pytest.mark.parametrize(
    ("frame", "line"),
    [
        ('  File "shop/_fast.pyx", line 8, in shop._fast.widen', 8),
        ("File /env/site-packages/shop/_fast.pyx:9, in shop._fast.widen()", 9),
        ("shop/_fast.pyx in shop._fast.widen()", 7),
        ('  File "shop/_fast.pyx", line 4, in shop._fast.widen', 7),  # Of another version.
    ],
)
def test_a_frame_of_cython(repo, ask, frame, line):
    issue = f"It overflows\nTraceback (most recent call last):\n{frame}\nOverflowError: too large"
    first = ask(repo, issue).results[0]
    assert (first.path, first.language, first.focus_lines[0]) == ("shop/_fast.pyx", "cython", line)
    assert first.reasons[0].kind == "traceback"


@pytest.mark.parametrize(
    "issue",
    [
        "The basket is wrong after a step",
        "It fails\nSee https://example.org/help/basket.html",
        "It fails\nIn other/project/schema.sql it works",
        'It fails\n  File "/env/site-packages/other/_fast.pyx", line 8, in other._fast.widen',
        'It fails\n"Nothing to see in this sample"',
    ],
)
def test_what_does_not(repo, ask, issue):
    assert files(ask(repo, issue)) == {}


def test_functions_keep_their_order_and_scores(make_repo, repo, ask):
    def functions(repo):
        found = ask(repo, f'step_3 shows "{EMPTY}"', top=30).results
        return [(it.name, it.score, it.language) for it in found if it.kind == "function"]

    assert functions(repo) == functions(make_repo(CODE))
    assert functions(repo)[0][::2] == ("step_3", "python")


TINY = {
    "shop/views.py": "def basket_page(request):\n    return request\n",
    "shop/stock.py": "def reserve(sku):\n    return sku\n\ndef release(sku):\n    return -sku\n",
    "shop/basket.html": PAGE,
    "shop/site.css": ".basket-hint { color: gray }\n.promo-ribbon { color: red }\n",
    "shop/top.html": '<div class="promo-ribbon">Free delivery all summer long</div>\n',
}


@pytest.mark.parametrize(
    ("issue", "first"),
    [
        ('Typo: "Free delivery all summer long"', ["shop/top.html"]),
        ("It still says Free delivery all summer long", ["shop/top.html"]),
        ("The promo-ribbon covers the menu", ["shop/site.css", "shop/top.html"]),
        ("On the basket page, promo-ribbon is red", ["shop/views.py", "shop/site.css"]),
    ],
)
def test_a_function_without_a_reason_yields_to_a_file(make_repo, ask, issue, first):
    found = ask(make_repo(TINY), issue)

    assert [result.path for result in found.results[: len(first)]] == first
    explained = [bool(result.reasons) for result in found.results]
    assert explained == sorted(explained, reverse=True)
    scores = [result.score for result in found.results]
    assert scores == sorted(scores, reverse=True)
    views = next(result for result in found.results if result.path == "shop/views.py")
    assert {it.path: it.score for it in found.files}[views.path] == views.score


def test_a_quoted_file_is_enough_to_go_on(make_repo, ask):
    assert ask(make_repo(TINY), "The promo-ribbon covers the menu").notes == ()


def test_functions_that_match_nothing_make_room_for_unquoted_text(repo, ask):
    found = ask(repo, "Too early, as it left our depot this morning")
    assert (found.results[0].path, len(found.results)) == ("shop/templates/sent.html", 10)


def test_copies_of_a_message_do_not_crowd_the_list(make_repo, ask):
    said = "the bank has declined this card"
    copies = ["CHANGELOG.md", "package-lock.json", "poetry.lock", "data/rows.csv", "README.md"]
    copies += [f"docs/{number}.md" for number in range(5)]
    repo = make_repo(FILES | dict.fromkeys(copies, f"{said}\n{EMPTY}\n"))

    assert files(ask(repo, f"Cannot pay\nValueError: {said}")) == {}
    assert list(files(ask(repo, f'Wrong\nIt says "{EMPTY}"'))) == ["shop/templates/basket.html"]


def test_the_saved_report_is_no_result(make_repo, ask):
    report = "Wrong sum\n" + " ".join(f"word{number}" for number in range(40))
    assert files(ask(make_repo(CODE | {"bug.txt": report}), report, top=50)) == {}


def test_a_hint_names_a_file(repo, ask):
    found = ask(repo, "The page is wrong", entities=("basket.html", "queue_depth"))
    assert {path: reasons(result) for path, result in files(found).items()} == {
        "shop/templates/basket.html": [("mention", "by the caller's hints: names this file")],
        "deploy/app.yaml": [("mention", "by the caller's hints: holds the name queue_depth")],
    }
    assert not any("entities" in note for note in found.notes)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"under": ("shop",)}, "it is outside `under`: widen that, or leave it out"),
        ({"exclude": ("*.sql",)}, "`exclude` matches it: take that glob out"),
        ({"language": ("python",)}, "it is sql: add that to `language`, or leave it out"),
    ],
)
def test_a_file_that_the_request_leaves_out(repo, ask, options, why):
    found = ask(repo, "schema.sql has the wrong type", **options)
    assert files(found) == {}
    assert f"the issue names db/schema.sql, which was not searched, as {why}" in found.notes


def test_the_files_of_tests_count_when_tests_do(repo, ask):
    issue = "sample.html is wrong"
    assert "taken for a test's" in ask(repo, issue).notes[0]
    assert list(files(ask(repo, issue, include_tests=True))) == ["tests/pages/sample.html"]


@pytest.mark.parametrize(
    ("given", "languages"),
    [(["Python"], {"python"}), (["SQL", ".yml"], {"sql", "yaml"}), (["py", "go"], {"python"})],
)
def test_language_narrows_a_search(repo, ask, given, languages):
    found = ask(repo, "step_1 has too few workers for its orders", language=tuple(given))
    assert {result.language for result in found.results} == languages


@pytest.mark.parametrize(
    ("name", "error"),
    [("pyton", "unknown language 'pyton'"), ("go", "no go files in this .* such as html, python")],
)
def test_a_language_that_is_not_there(repo, ask, name, error):
    with pytest.raises(InputError, match=error):
        ask(repo, "It fails", language=(name,))


def test_under_a_folder_without_code(repo, ask):
    found = ask(repo, "The margin is wrong", under=("shop/static",))
    assert (list(files(found)), found.notes) == (["shop/static/site.css"], ())


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_a_repository_without_a_parsed_language(make_repo, ask, at):
    repo = make_repo(
        {
            "backup.sh": '#!/bin/sh\ntar cf "$1" .\n# Keep a week of archives\nrm old/*\n',
            "bin/restore": '#!/bin/sh\ntar xf "$1"\n',
        }
    )
    (result,) = ask(repo, "The backup removes all archives", at=at).results
    assert (result.path, result.language, result.focus_lines) == ("backup.sh", "shell", (3,))
    assert reasons(result) == [
        ("text", """the title's "backup" is in its path, and "archives" in line 3""")
    ]
    (result,) = ask(repo, "Too few archives\nI want more than one week.", at=at).results
    assert reasons(result) == [
        ("text", """the title's "archives" and the issue's "week" are in line 3""")
    ]
    assert ask(repo, "Zebras gallop", at=at).notes == (
        "the files that were searched share no words with the issue",
    )


def test_a_failure_in_a_log_leads_to_a_file(repo, ask):
    log = (
        "=== test session starts ===\nconfigfile: deploy/app.yaml\n=== FAILURES ===\n"
        "___ test_widen ___\ntests/test_fast.py:3: in test_widen\n    widen(9)\n"
        "shop/_fast.pyx:8: in shop._fast.widen\n    ???\nE   OverflowError: too large\n"
        "=== short test summary info ===\nFAILED tests/test_fast.py::test_widen - OverflowError\n"
    )
    found = ask(repo, log)
    assert list(files(found)) == list(files(found.failures[0])) == ["shop/_fast.pyx"]
