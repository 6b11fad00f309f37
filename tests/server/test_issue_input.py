"""The ways to hand an issue to `grepo localize`."""

import json

import pytest

from grepo import InputError, Localizer


@pytest.fixture
def expected(shop, crash):
    with Localizer(shop.path) as localizer:
        return localizer.localize(crash).to_dict()


@pytest.mark.parametrize("arguments", [(), ("-",), ("--file", "-")])
def test_standard_input(grepo, shop, crash, expected, arguments):
    assert grepo.json("localize", *arguments, stdin=crash.encode(), cwd=shop.path) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(grepo, shop, crash, expected, tmp_path, encoding):
    report = tmp_path / "report.txt"
    report.write_text(crash, encoding=encoding, newline="\r\n")

    assert grepo.json("localize", "--file", report, cwd=shop.path) == expected


@pytest.mark.parametrize(("encoding", "ending"), [("utf-16", "\r\n"), ("cp1252", "\r")])
def test_standard_input_as_other_shells_pipe_it(grepo, shop, crash, expected, encoding, ending):
    piped = crash.replace("\n", ending).replace('File "', "File \u201c").encode(encoding)

    assert grepo.json("localize", stdin=piped, cwd=shop.path) == expected


def test_a_text_is_the_title_of_a_file(grepo, shop, crash, expected, tmp_path):
    title, body = crash.split("\n\n")
    (tmp_path / "crash.log").write_text(body)

    found = grepo.json("localize", title, "--file", tmp_path / "crash.log", cwd=shop.path)

    assert found == expected


def test_an_argument_that_is_not_utf8(grepo, shop, crash):
    issue = f"{crash}\nSeen in the café"

    found = grepo.json("localize", issue.encode("cp1252"), cwd=shop.path)

    assert found == grepo.json("localize", issue, cwd=shop.path)


def test_text_that_starts_with_a_dash(grepo, shop, crash):
    assert grepo.refusal("localize", "--count=0 fails", cwd=shop.path) == (
        "grepo: text that starts with a dash is read as an option: put `--` before it"
    )
    assert "unit_price" in grepo.text("localize", "--", f"--count 0: {crash}", cwd=shop.path)


@pytest.mark.parametrize("option", ["--file", "--at", "--good", "--repo"])
def test_an_input_that_is_named_twice(grepo, shop, option):
    refusal = grepo.refusal("localize", "It fails", option, "one", option, "two", cwd=shop.path)

    assert refusal == f"grepo: {option} is given 2 times: give it once"


def test_several_issues_are_refused(grepo, shop, tmp_path):
    export = tmp_path / "issues.json"
    export.write_text(json.dumps([{"title": "It fails"}, {"title": "It hangs", "body": None}]))
    message = "this JSON holds 2 issues: give one at a time"

    for title in ((), ("Two bugs",)):
        refusal = grepo.refusal("localize", *title, "--file", export, cwd=shop.path)
        assert refusal == f"grepo: {message}"
    with Localizer(shop.path) as localizer, pytest.raises(InputError, match=message):
        localizer.localize(export.read_text())
