"""The past commits and co-changed functions of `grepo show`."""

from contextlib import closing

import pytest

from grepo.operations.inspecting import symbols as _symbols
from grepo_indexer.history import History
from grepo_indexer.index import Index
from grepo_indexer.progress import silent

PARSE = "def parse(text):\n    words = text.split()\n    return sorted(words)[:{}]\n"
CHECK = "def check():\n    return {}\n"


@pytest.fixture
def past(make_repo):
    repo = make_repo()
    commits = [
        repo.commit({"old.py": PARSE.format(1)}, "Start"),
        repo.commit({"check.py": CHECK.format(1)}, "Check"),
        repo.commit(
            {"old.py": PARSE.format(2), "check.py": CHECK.format(2)},
            "Fix \x1b]0;title\x07it\n\nThe body.",
        ),
        repo.commit({"old.py": None, "new.py": PARSE.format(2)}, "Move"),
    ]
    return repo, commits


def test_versions_follow_a_move(grepo, past):
    repo, (start, _, fix, move) = past

    found = grepo.json("show", "parse", cwd=repo.path)
    then = grepo.json("show", "parse", "--at", fix, cwd=repo.path)

    assert [(c["id"], c["change"], c["moved_from"], c["until"]) for c in found["commits"]] == [
        (move, "moved", "old.py::parse", None),
        (fix, "edited", None, move),
        (start, "added", None, fix),
    ]
    assert [(other["name"], other["commits"]) for other in found["co_changed"]] == [("check", 1)]
    assert [commit["id"] for commit in then["commits"]] == [fix, start]


def test_the_text_has_uncommitted_edits_and_no_escapes(grepo, past):
    repo, _ = past
    repo.write({"new.py": PARSE.format(3)})

    text = grepo.text("show", "parse", cwd=repo.path)

    assert "Changed together with\n  check.py:1  check  1 commit\n" in text
    assert "Commits\n  edited, not yet committed\n" in text
    assert "  Move  (moved from old.py::parse)\n" in text
    assert "  Fix \\x1b]0;title\\x07it\n" in text


def test_a_merge_is_named_after_its_commit_to_the_function(grepo, past):
    repo, _ = past
    repo.git("checkout", "-q", "-b", "side")
    repo.commit({"new.py": PARSE.format(3)}, "Take three words")
    repo.commit({"check.py": CHECK.format(3)}, "Check three")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side")

    merge = grepo.json("show", "parse", cwd=repo.path)["commits"][0]

    assert merge["id"] == repo.git("rev-parse", "HEAD").strip()
    assert merge["subject"] == "Take three words"
    assert merge["merged"] == ["Check three", "Take three words"]


def test_how_much_history_is_read(past, monkeypatch):
    repo, commits = past
    monkeypatch.setattr(_symbols, "WINDOW", 2)
    monkeypatch.setattr("grepo_indexer.history._COMMITS_IN_PASSING", 1)
    older = "of 4 commits: `grepo index --history all` indexes the older ones"
    with closing(Index(repo.path)) as index:
        history = History(index)

        def inspect(wait):
            found = _symbols.inspect_symbol(index, history, "parse", None, silent, wait=wait)
            return len(found.commits), found.notes

        assert inspect(wait=False) == (0, (f"history covers the last 0 {older}",))
        assert inspect(wait=True) == (2, (f"history covers the last 2 {older}",))
        history.extend(commits[-1])
        assert inspect(wait=False) == inspect(wait=True) == (3, ())


def test_a_folder_outside_git_has_no_past(grepo, tmp_path):
    (tmp_path / "check.py").write_text(CHECK.format(1))
    found = grepo.json("show", "check", cwd=tmp_path)
    assert (found["commits"], found["uncommitted"], found["notes"]) == ([], None, [])


def test_a_merge_lists_the_commits_that_it_brought_in(grepo, past):
    repo, _ = past
    repo.git("checkout", "-q", "-b", "side")
    repo.commit({"check.py": CHECK.format(3)}, "Check for three\n\nThe body.")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Take the side branch", "side")

    newest = grepo.json("show", "check", cwd=repo.path)["commits"][0]

    assert (newest["subject"], newest["merged"]) == ("Take the side branch", ["Check for three"])
