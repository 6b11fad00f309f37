"""A revision that still worked, and the version in which the issue saw the bug."""

from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.network import load_network
from grepo_model.request import Request

ISSUE = "The invoice total is off by one cent"


def source(**edits):
    names = ["invoice_total", "invoice_lines", "total_cents", *(f"step{n}" for n in range(40))]
    bodies = dict.fromkeys([*names, "nearest"], "value") | edits
    return "".join(f"def {name}(value):\n    return {body}\n" for name, body in bodies.items())


@pytest.fixture
def repo(make_repo):
    """`nearest` broke between the releases, and `invoice_total` has changed since."""
    repo = make_repo({"shop/__init__.py": "", "shop/money.py": source()})
    repo.git("tag", "v1.0.0")
    repo.broke = repo.commit({"shop/money.py": source(nearest="int(value)")}, "Simplify")
    repo.git("tag", "-a", "-m", "Release", "v1.1.0")
    edited = source(nearest="int(value)", invoice_total="-value")
    repo.later = repo.commit({"shop/money.py": edited}, "Negate")
    return repo


@pytest.fixture
def localize():
    def run(repo, issue=ISSUE, *, wait=True, **options):
        index = stack.enter_context(closing(Index(repo.path)))
        found = Pipeline(index).localize(Request(issue, **options), wait=wait)
        since = {
            result.name: reason.text
            for result in found.results
            for reason in result.reasons
            if reason.kind == "history" and reason.text.startswith("changed since")
        }
        return [result.name for result in found.results], since, found.notes

    with ExitStack() as stack:
        yield run


def test_functions_changed_since_a_good_revision_rise_with_their_commit(repo, localize):
    assert "nearest" not in localize(repo, at="v1.1.0", top=3)[0]
    names, since, notes = localize(repo, at="v1.1.0", top=3, good="v1.0.0")
    assert "nearest" in names
    assert (since, notes) == (
        {"nearest": f"changed since v1.0.0 in {repo.broke[:12]} (Simplify)"},
        (),
    )


def test_a_changed_function_enters_the_subgraph_of_a_large_repository(make_repo, localize):
    lookalikes = {f"invoice_total_{n}": "cent" for n in range(load_network().budget)}
    repo = make_repo({"money.py": source(**lookalikes)})
    repo.commit({"money.py": source(**lookalikes, nearest="int(value)")})
    assert "nearest" not in localize(repo, top=200)[0][:100]
    assert "nearest" in localize(repo, top=200, good="HEAD^")[0][:100]


def test_an_uncommitted_edit_counts_and_a_reverted_one_does_not(repo, localize):
    repo.write({"shop/money.py": source(nearest="int(value)", step1="None")})
    since = localize(repo, good="v1.1.0", top=50)[1]
    assert since == {"step1": "changed since v1.1.0, and not committed yet"}


def test_a_function_that_only_moved_has_not_changed(repo, localize):
    repo.git("mv", "shop/money.py", "shop/cash.py")
    repo.commit()
    assert localize(repo, good="HEAD^")[1:] == (
        {},
        ("no function was added or edited since HEAD^",),
    )


def test_the_commit_is_named_even_beyond_the_models_window(repo, localize, monkeypatch):
    monkeypatch.setattr(load_network(), "window", 1)
    assert repo.broke[:12] in localize(repo, good="v1.0.0", top=50)[1]["nearest"]


def test_a_shallow_clone_needs_only_the_good_revision(repo, make_repo, localize):
    clone = make_repo()
    clone.git("fetch", "-q", "--depth=1", repo.path.as_uri(), "main", "tag", "v1.0.0")
    clone.git("checkout", "-q", repo.later)
    since = localize(clone, good="v1.0.0", top=50)[1]
    assert since == dict.fromkeys(["invoice_total", "nearest"], "changed since v1.0.0")


@pytest.mark.parametrize("good", ["v9", "", "--all", "HEAD:shop"])
def test_a_good_revision_must_exist(repo, localize, good):
    with pytest.raises(InputError, match="unknown revision"):
        localize(repo, good=good)


@pytest.mark.parametrize(
    "text", ["It worked in 1.0, in 0.5 seconds", "Fine with Shop 1.0.0, not with 1.1"]
)
def test_the_issue_may_say_which_release_worked(repo, localize, text):
    _, since, notes = localize(repo, f"{ISSUE}\n{text}", at="v1.1.0", top=50)
    assert since == {"nearest": f"changed since v1.0.0 in {repo.broke[:12]} (Simplify)"}
    assert notes == ()


def test_what_was_only_moved_has_not_changed_since_a_release_that_worked(repo, localize):
    repo.git("mv", "shop/money.py", "shop/cash.py")
    repo.commit({"shop/tax.py": "def tax(): ...\n"})
    since = localize(repo, f"{ISSUE}\nIt worked in 1.1", top=50)[1]
    assert sorted(since) == ["invoice_total", "tax"]


def test_the_callers_good_revision_overrides_the_issues(repo, localize):
    since = localize(repo, f"{ISSUE}\nIt worked in 1.0", good="v1.1.0", top=50)[1]
    assert list(since) == ["invoice_total"]


def test_a_release_that_fixed_the_bug_is_no_good_revision(repo, localize):
    _, since, notes = localize(repo, f"{ISSUE}\nIt works in 1.1 but not in 1.0", at="v1.1.0")
    assert all("since v1.0.0" in text for text in since.values())
    assert not any("1.1.0" in note for note in notes)


@pytest.mark.parametrize(
    "text",
    [
        "It worked with numpy 1.0",
        "It worked with pytest-shop 1.0",
        "It worked on Python 1.0",
        "It worked in 0.9",
    ],
)
def test_other_versions_say_nothing(repo, localize, text):
    assert localize(repo, f"{ISSUE}\n{text}", top=50)[1:] == ({}, ())


def test_a_later_commit_like_the_issue_may_be_its_fix(repo, localize):
    issue = f"{ISSUE}\nshop version: 1.1.0"
    assert localize(repo, issue, top=50)[1:] == ({}, ())
    fixed = source(nearest="int(value)", invoice_total="round(value)")
    fix = repo.commit({"shop/money.py": fixed}, "Round the invoice total to a cent")
    assert localize(repo, issue, top=50)[2] == (
        "it may be fixed already: invoice_total has changed since v1.1.0, in "
        f"{fix[:12]} (Round the invoice total to a cent)",
    )


@pytest.fixture
def rounded(make_repo):
    """Its last commit is like the issue, and later than both releases."""
    repo = make_repo({"money.py": source()})
    repo.git("tag", "v1.0.0")
    repo.broke = repo.commit({"money.py": source(invoice_total="int(value)")}, "Simplify")
    repo.git("tag", "v1.1.0")
    edited = {"money.py": source(invoice_total="round(value)")}
    repo.last = repo.commit(edited, "Round the invoice total to a cent")
    return repo


def test_a_commit_after_the_release_that_broke_it_is_the_fix_and_not_the_cause(rounded, ask):
    found = ask(rounded, f"{ISSUE}\nIt worked in 1.0.0 but fails in 1.1.0")
    assert found.commits[0].id == rounded.broke
    assert "may be fixed already" in found.notes[-1]
    assert rounded.last[:12] in found.notes[-1]


def test_the_likeliest_cause_is_not_given_as_the_fix(rounded, ask):
    found = ask(rounded, f"{ISSUE}\nRegression since 1.1.0")
    assert found.commits[0].id == rounded.last
    assert found.notes == (
        "the first commit came after v1.1.0: if that had the bug, it may be the fix",
    )
    found = ask(rounded, f"{ISSUE}\nRegression since 1.1.0", good="v1.1.0")
    assert (found.commits[0].id, found.notes) == (rounded.last, ())


def test_a_release_branch_counts_from_its_date_and_its_backports_are_no_change(
    repo, localize, monkeypatch
):
    fixed = source(nearest="int(value)", invoice_total="round(value)")
    repo.commit({"shop/money.py": fixed}, "Round the invoice total to a cent")
    repo.git("checkout", "-q", "-b", "stable", "v1.0.0")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    repo.commit({"shop/money.py": source(step1="None")})
    repo.git("tag", "v1.0.1")
    repo.commit({"shop/money.py": fixed})
    repo.git("tag", "v1.0.2")
    repo.git("checkout", "-q", "main")
    assert localize(repo, f"{ISSUE}\nSeen in 1.0.1")[2] == ()
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-02T00:00:00Z")
    repo.commit()
    assert "has changed since v1.0.1" in localize(repo, f"{ISSUE}\nSeen in 1.0.1")[2][0]
    assert localize(repo, f"{ISSUE}\nSeen in 1.0.2")[2] == ()


def test_the_fault_lies_between_the_release_that_worked_and_the_one_that_failed(repo, localize):
    repo.commit({"shop/money.py": source(nearest="round(value)", invoice_total="-value")}, "Round")
    since = localize(repo, f"{ISSUE}\nIt worked in 1.0 but fails in 1.1", top=50)[1]
    assert since == {"nearest": f"changed since v1.0.0 in {repo.broke[:12]} (Simplify)"}


def test_a_good_revision_that_comes_later_gets_a_note(repo, localize):
    assert localize(repo, at="v1.0.0", good="main")[2] == (
        "the good revision, main, is later than the code that was searched",
    )


def test_moving_a_large_package_changes_none_of_its_functions(make_repo, localize):
    files = {f"shop/part{n}.py": f"def part{n}():\n    return {n}\n" for n in range(150)}
    repo = make_repo(files)
    repo.git("mv", "shop", "store")
    repo.commit({"store/part99.py": "def part99():\n    x = 1\n    return 99\n"})
    assert list(localize(repo, good="HEAD^", top=200)[1]) == ["part99"]


def test_a_function_from_another_file_is_not_taken_for_a_fix(make_repo, localize):
    total, other = "def invoice_total():\n    return 1\n", "def other(): ...\n"
    repo = make_repo({"a.py": total + other, "b.py": other})
    repo.git("tag", "v1.0.0")
    head = repo.commit({"a.py": other, "b.py": total + other})
    clone = make_repo()
    clone.git("fetch", "-q", "--depth=1", repo.path.as_uri(), "main", "tag", "v1.0.0")
    clone.git("checkout", "-q", head)
    assert localize(clone, f"{ISSUE} in version 1.0.0", top=1) == (["invoice_total"], {}, ())


def partial_clone(repo, kind):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", f"--filter={kind}", repo.path.as_uri(), "../clone")
    return SimpleNamespace(path=repo.path.with_name("clone"))


def test_without_the_old_blobs_whole_files_rise(repo, localize):
    repo.commit({"shop/tax.py": "def tax(): ...\n"})
    _, since, notes = localize(partial_clone(repo, "blob:none"), good="v1.0.0", top=50)
    assert list(since) == ["tax"]
    assert notes[-1] == (
        "this partial clone lacks files of v1.0.0, so all functions of those that differ rise"
    )


def test_a_release_whose_trees_are_missing_fails_only_if_it_was_asked_for(repo, localize):
    clone = partial_clone(repo, "tree:0")
    assert localize(clone, f"{ISSUE} in version 1.1, and worked in 1.0")[1] == {}
    with pytest.raises(InputError, match="lacks the files of commit"):
        localize(clone, good="v1.0.0")
