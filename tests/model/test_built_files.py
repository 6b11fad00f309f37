"""A stack of a built package leads to its source, whose lines are others."""

import pytest

FILES = {
    "package.json": '{"name": "till"}',
    "src/io.ts": "function open() {\n  return 1;\n}\n\nfunction read() {\n  return 2;\n}\n",
}


@pytest.fixture(scope="module")
def repo(make_repo):
    return make_repo(FILES)


def reasons(found, name):
    return [it.text for result in found.results if result.name == name for it in result.reasons]


def test_a_frame_goes_by_its_name_and_gives_no_line(repo, ask):
    found = ask(repo, "It stops\nTypeError: x\n    at read (/app/node_modules/till/dist/io.js:2:3)")
    assert "innermost frame" in reasons(found, "read")
    assert not [note for note in found.notes if "dependency" in note]


def test_a_built_files_line_names_no_function(repo, ask):
    assert "its line 2 is named" in reasons(ask(repo, "It stops at src/io.ts:2"), "open")
    assert "its line 2 is named" not in reasons(ask(repo, "It stops at dist/io.js:2"), "open")
