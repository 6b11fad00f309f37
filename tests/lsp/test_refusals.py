"""Bad input gets one line, and costs the user nothing."""

import pytest

OPTIONS = (
    "issue, top, at, include_tests, under, exclude, language, queries, entities, good, commits, "
    "precise, repo, reveal"
)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ({}, "cannot use the argument issue: field required"),
        ({"issue": " \n"}, "the issue is empty: give its title and text"),
        ({"issue": 7}, "cannot use the argument issue: input should be a valid string"),
        ({"issue": "x", "top": 0}, "top is 0: choose a number from 1 to 200"),
        ({"issue": "x", "under": 3}, "cannot use the argument under: input should be a list"),
        ({"issue": "x", "includeTests": 1}, f"there is no argument 'includeTests': use {OPTIONS}"),
        ({"issue": "x", "command": ["true"]}, f"there is no argument 'command': use {OPTIONS}"),
        ("x", f"the argument must be one JSON object, with some of {OPTIONS}"),
        (
            {"issue": "x", "repo": "/no\nwhere"},
            r"/no\nwhere is outside the workspace: add its folder to the workspace",
        ),
        (
            {"issue": "x", "at": "v9"},
            "unknown revision 'v9' in ROOT: check its spelling, or fetch it",
        ),
    ],
)
def test_a_bad_search_keeps_the_marks(editor, argument, message):
    editor.localize(top=1)

    refusal = editor.refusal("localizeIssue", argument)

    assert refusal == (-32602, message.replace("ROOT", str(editor.root)))
    assert editor.lens_rows("shop/prices.py") == [0]
    assert editor.sent("window/showMessage") == []


def test_a_failure_that_is_not_the_inputs_has_its_own_code(editor, github):
    code, message = editor.refusal("localizeIssue", {"issue": github.answer("o/shop", 1, 500)})

    assert (code, "status 500" in message) == (-32803, True)


@pytest.mark.parametrize("path", ["../other.py", "/etc/hosts", ""])
def test_a_suspect_lies_in_its_repository(editor, path):
    assert editor.refusal("locateSuspect", editor.suspect(path)) == (
        -32602,
        f"{path!r} is not a result's path: give it from the repository's root",
    )


def test_an_old_lens_says_so(editor):
    assert editor.refusal("explainSuspect", editor.suspect()) == (
        -32602,
        "unit_price is not a suspect now: localize the issue again",
    )


def test_every_request_gets_a_reply(editor):
    assert editor.refusal("fix")[1].startswith("there is no command grepo.fix: use grepo.localize")
    assert editor.reply(editor.send("grepo/unknown", {}))["error"]["code"] == -32601
    assert editor.lenses("file:///nowhere/%00.py") == []
    assert editor.hover("http://[", 10**6) is None
