"""Text files and `--language`, from the command line and from Python."""

import json

import pytest

from grepo import Localizer

ISSUE = 'Wrong advice\nIt prints "try turning the printer around".'
SCRIPTS = {"help.sh": '#!/bin/sh\necho "try turning the printer around"\n', "a.sql": "SELECT 1;\n"}


@pytest.fixture(scope="module")
def scripts(make_repo):
    return make_repo(SCRIPTS)


def test_a_repository_of_scripts(grepo, scripts):
    assert grepo("index", cwd=scripts.path).returncode == 0
    assert json.loads(grepo("status", "--json", cwd=scripts.path).stdout)["state"] == "current"
    place, code, reason = grepo("localize", ISSUE, cwd=scripts.path).stdout.splitlines()
    assert place.startswith("1. help.sh:2  <file>  0.")
    assert code.strip() == '> 2  echo "try turning the printer around"'
    assert reason.endswith('message    holds the text "try turning the printer around"')
    shown = grepo.text("show", "help.sh:2", cwd=scripts.path)
    assert shown.startswith("help.sh:1  <file>  file")
    assert '2  echo "try turning' in shown


def test_language_is_an_option_and_an_argument(grepo, make_repo):
    repo = make_repo(SCRIPTS | {"advice.py": "def advise():\n    return 1\n"})
    printed = grepo("localize", ISSUE, "--language", "sh", "--json", cwd=repo.path).stdout
    with Localizer(repo.path, watch=True) as localizer:
        assert localizer.localize(ISSUE, language="shell").to_dict() == json.loads(printed)
        assert {it.language for it in localizer.localize(ISSUE).results} == {"shell", "python"}
    assert [result["path"] for result in json.loads(printed)["results"]] == ["help.sh"]


@pytest.fixture(scope="module")
def site(make_repo):
    code = {"make.py": "def build():\n    return 1\n", "build": "#!/bin/sh\nmake\n"}
    return make_repo(code | {"Makefile": "all:\n", "web/Makefile": "css:\n", "web/a.css": "p {}\n"})


@pytest.mark.parametrize(
    ("folder", "typed", "path"),
    [
        ("web", "a.css", "web/a.css"),
        ("web", "./a.css:1-1", "web/a.css"),
        ("web", "web/a.css", "web/a.css"),
        ("web", "Makefile", "web/Makefile"),
        ("web", "../Makefile:1", "Makefile"),
        ("web", "../build", "build"),
        ("", "./build", "build"),
        ("", "build", "make.py"),
    ],
)
def test_show_takes_a_path_from_the_current_folder(grepo, site, folder, typed, path):
    assert grepo.json("show", typed, cwd=site.path / folder)["path"] == path


@pytest.mark.parametrize("typed", ["a.css", "a.css:1", "a.css::p"])
def test_show_names_a_text_file_that_is_in_another_folder(grepo, site, typed):
    assert "did you mean web/a.css?" in grepo.refusal("show", typed, cwd=site.path)
