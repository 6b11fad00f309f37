from itertools import pairwise

import pytest

from grepo_indexer.history.commits.releases import version_key
from grepo_model.issue.versions import versions_in


def worked_in(text):
    return [found.number for found in versions_in(text) if found.worked]


@pytest.mark.parametrize(
    "text",
    [
        "This worked in 1.2.",
        "The count argument worked in 1.2",
        "It used to work in Shop v1.2, but 1.3 crashes",
        "Broken since 1.3, it was fine in version 1.2",
        "Works as expected with shop==1.2 and fails with shop==1.3",
        "1.3 crashes. Version 1.2 works.",
        "With `shop 1.2`, this passes",
        "It does not happen in 1.2",
        "Pin to v1.2 which does not have this issue",
        "After downgrading to 1.2 the totals are right",
        "I reverted to shop 1.2.",
        "Crash after the upgrade from 1.2 to 1.3",
        "TypeError after 1.2 -> 1.3 upgrade",
        "Regression from 1.2",
        "The snippet works in <=1.2",
        "Last good version: 1.2",
        "1.2 works, 1.3 doesn't",
        "works in 1.2, not 1.3",
        "fails in 1.3 and works in 1.2",
        "Reproducible with shop==1.3 and not present in shop==1.2",
        "works in 1.2, 1.3 fails",
    ],
)
def test_a_version_that_worked(text):
    assert worked_in(text) == ["1.2"]


@pytest.mark.parametrize(
    "text",
    [
        "This does not work in 1.2",
        "Totals aren't working on version 1.2",
        "It stopped working in 1.2",
        "It no longer works with shop 1.2",
        "This worked before 1.2",
        "It worked until version 1.2",
        "It should work in 1.2",
        "Regression in 1.2",
        "After upgrading to 1.2 it crashes",
        "Downgrading to 1.2 does not help",
        "Version 1.2 does not work",
        "I am not sure whether this is a bug in 1.2",
        "The total does not appear in 1.2",
        "No error is raised in 1.2",
        "I am working with v1.2 and it crashes",
        "total doesnt work in 1.2",
        "Good morning, in 1.2 it crashes",
        "Most of it works, yet in 1.2 it crashes",
        "The demo works. I have version 1.2",
        "Installing works but importing fails in 1.2",
    ],
)
def test_a_version_that_is_only_named(text):
    assert [(found.number, found.worked) for found in versions_in(text)] == [("1.2", False)]


def test_each_version_of_a_list_worked():
    assert worked_in("It works in 1.0, 1.1 and 1.2, but not in 1.3") == ["1.0", "1.1", "1.2"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Python 3.11 and shop 1.2rc1", [("python", "3.11"), ("shop", "1.2rc1")]),
        (
            "### Shop version\n\n1.2\n\n### Python version\n\n3.9",
            [("shop", "1.2"), ("python", "3.9")],
        ),
        ("numpy==1.26.4\nshop-extras: 0.3", [("numpy", "1.26.4"), ("shop-extras", "0.3")]),
        ("Installed version: 1.3\nLast known good version: 1.2", [("", "1.3"), ("", "1.2")]),
        ("Version: 1.2", [("", "1.2")]),
        ("Fine in numpy 1.2, broken in 1.3", [("numpy", "1.2"), ("numpy", "1.3")]),
        ("[1.2, 3.4] is 0.5 or 1.5e3", []),
    ],
)
def test_whose_version_it_is(text, expected):
    assert [(found.subject, found.number) for found in versions_in(text)] == expected


def test_tags_are_ordered_as_versions_whatever_their_spelling():
    names = ["1.2.dev0", "v1.2a1", "1.2-beta.2", "1.2rc1", "1.2", "1.2.post1", "1.2.1", "1.10"]
    assert all(version_key(older) < version_key(newer) for older, newer in pairwise(names))
    assert len(set(map(version_key, ["1.2", "v1.2.0", "rel_1_2_0", "shop-1.2"]))) == 1
    assert [version_key(name) for name in ("stable", "7", "1.2.x")] == [None] * 3
