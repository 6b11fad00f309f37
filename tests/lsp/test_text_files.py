"""Results of the kind `file`."""

import json

import pytest

PAGE = "templates/checkout.html"
HTML = "<h1>Checkout</h1>\n<form>\n  <p>Your vouchers expire at midnight tonight</p>\n</form>\n"
TYPO = 'The page says "Your vouchers expire at midnight tonight" even with no voucher'
SECRET = "hunter-two"


@pytest.fixture
def site(editor, shop):
    settings = f"name: shop\ndatabase_password: {SECRET}\n"
    files = {PAGE: HTML.encode("utf-16"), "deploy.yml": settings, ".env": f"A=1\nB={SECRET}\n"}
    shop.commit(files, "Add the site")
    return editor


def test_it_is_marked_at_its_line_and_followed(site):
    (result,) = site.localize(TYPO, under=PAGE, reveal=True)["results"]

    assert (result["path"], result["kind"], result["language"]) == (PAGE, "file", "html")
    assert site.sent("window/showMessage")[0]["message"].startswith(f"GREPO #1 is {PAGE}:3.")
    site.until(lambda: site.hint_rows(PAGE) == [2])
    assert site.focus(PAGE, "") == (2, 2)

    site.open(PAGE, HTML)
    site.edit(PAGE, (2, 10, 2, 18, "coupons"), (0, 0, 0, 0, "<html>\n"))

    assert site.lens_rows(PAGE) == [3]
    assert [row for row in range(6) if site.hover(PAGE, row)] == [3]
    described = site.command("describeSuspect", site.suspect(PAGE, ""))
    assert [one["subject"] for one in described["commits"]] == ["Add the site"]
    assert "Add the site" in site.hover(PAGE, 3)["contents"]["value"]


def test_its_buffer_and_its_saved_changes_are_searched(site, shop):
    issue = 'It says "Gift wrapping is unavailable on Sundays" on Monday'
    line = "<p>Gift wrapping is unavailable on Sundays</p>\n"

    site.open(PAGE, HTML + line)
    assert site.localize(issue, under=PAGE)["results"][0]["focus_lines"] == [5]
    site.close(PAGE)
    shop.write({PAGE: "<hr>\n" + line})
    assert site.localize(issue, under=PAGE)["results"][0]["focus_lines"] == [2]


@pytest.mark.parametrize(
    ("path", "row", "excerpt"), [("deploy.yml", 1, ["database_password:…"]), (".env", 0, [])]
)
def test_a_secret_is_pointed_at_and_never_quoted(site, path, row, excerpt):
    reply = site.localize(f"The value at {path}:2 is stale", under=path)

    (result,) = reply["results"]
    assert [line["text"] for line in result["excerpt"]] == excerpt
    assert site.lens_rows(path) == [row]
    assert SECRET not in json.dumps([reply, site.command("restoreSuspects", reply)])


def test_a_revision_has_its_text_and_its_commits(site, shop):
    shop.commit({PAGE: None}, "Drop the page")
    file = {"root": site.root.as_uri(), "path": PAGE, "at": "HEAD~1"}

    assert site.command("readRevision", file) == {"text": HTML, "definitions": {"": 1}}
    (commit,) = site.command("describeSuspect", file | {"name": ""})["commits"]
    assert commit["subject"] == "Add the site"


def test_a_language_narrows_the_search(site, crash):
    def languages(**options):
        return {one["language"] for one in site.localize(f"{TYPO}\n{crash}", **options)["results"]}

    assert languages() == {"python", "html"}
    assert languages(language="html") == {"html"}
