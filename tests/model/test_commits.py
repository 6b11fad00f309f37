"""The commit that broke it."""

import subprocess
from contextlib import closing
from datetime import UTC, datetime

import pytest

from grepo.cli.commits_view import commit_lines
from grepo.engine import Engine
from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_model.answer.commits.regressions import reads_like_regression
from grepo_model.issue.reader import read_issue
from grepo_model.request import Request
from grepo_model.results import Hunk

ISSUE = "invoice_total() is off by one cent"
REGRESSION = f"{ISSUE}\n\nThis used to work."
PATH = "shop/money.py"
OTHERS = "def greet(name):\n    return 'Hello ' + name\n\n\n"
SOUND = """\
def invoice_total(rows):
    amounts = [row['price'] for row in rows]

    subtotal = sum(amounts)
    return round(subtotal * 100)
"""
BROKEN = SOUND.replace("round(", "int(")
FORMATTED = BROKEN.replace("[row['price'] for", '[\n        row["price"] for')
TYPED = FORMATTED.replace("(rows):", '(rows: list[dict]) -> int:\n    """In cents."""')


@pytest.fixture
def repo(make_repo):
    repo = make_repo()
    repo.root = repo.commit({PATH: OTHERS + SOUND}, "Start")
    repo.git("tag", "v1.0")
    return repo


def lengthen(repo):
    """Past the length up to which every query reads diffs."""
    commit = "commit refs/heads/main\ncommitter test <test@example.com> now\ndata 4\nWait\n"
    stream = f"{commit}from refs/heads/main^0\n{commit * 60}"
    importing = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(importing, cwd=repo.path, input=stream.encode(), check=True)


def ids(found):
    return [commit.id for commit in found.commits]


def test_it_looks_through_formatting_and_typing_to_the_hunk(repo, ask):
    broke = repo.commit({PATH: OTHERS + BROKEN}, "Simplify")
    repo.commit({PATH: OTHERS + FORMATTED}, "Work on the invoice total")
    repo.commit({PATH: OTHERS + TYPED}, "Say that the invoice total is in cents")
    found = ask(repo, REGRESSION)
    assert (ids(found), found.show_commits) == ([broke, repo.root], True)
    first = found.commits[0]
    time = int(repo.git("log", "-1", "--format=%ct", broke))
    assert (first.subject, first.date) == (
        "Simplify",
        f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}",
    )
    assert first.functions == (f"{PATH}::invoice_total",)
    assert 0 < found.commits[1].score < first.score < 1 - found.commits[1].score
    lines = (
        " ",
        "     subtotal = sum(amounts)",
        "-    return round(subtotal * 100)",
        "+    return int(subtotal * 100)",
    )
    assert first.hunks == (Hunk(first.functions[0], PATH, PATH, 7, 7, lines, 0),)
    assert list(commit_lines(found))[-1].count("greet") == 1
    assert "+ return int(subtotal * 100)" in "".join(commit_lines(found))


def test_a_commit_that_only_removed_a_line_is_found(repo, ask):
    broke = repo.commit({PATH: OTHERS + SOUND.replace("    subtotal = sum(amounts)\n", "")})
    assert ids(ask(repo, ISSUE, good="v1.0")) == [broke]


def test_a_hunk_does_not_bring_back_a_secret_that_was_removed(repo, ask):
    def with_(line):
        return {PATH: OTHERS + SOUND.replace("\n\n", f"\n    {line}\n")}

    good = repo.commit(with_('rate = get("db://me:opensesame@x", api_key="hunter2x")'))
    repo.commit(with_("rate = get(URL, api_key=base64.b64decode(KEY))"))
    (hunk,) = ask(repo, ISSUE, good=good).commits[0].hunks
    assert [line for line in hunk.lines if "rate" in line] == [
        '-    rate = get("db://me:…@x", api_key="…")',
        "+    rate = get(URL, api_key=base64.b64decode(KEY))",
    ]


def test_a_commit_that_was_reverted_is_not_blamed(repo, ask):
    undone = repo.commit({PATH: OTHERS + SOUND.replace("100", "1000")}, "Fix the invoice total")
    repo.git("revert", "--no-edit", undone)
    broke = repo.commit({PATH: OTHERS + SOUND.replace("price", "cost")})
    found = ids(ask(repo, REGRESSION))
    assert broke in found
    assert undone not in found


def test_it_follows_a_rename_a_move_and_a_renamed_file(repo, ask):
    broke = repo.commit({PATH: OTHERS + BROKEN})
    repo.commit({PATH: OTHERS, "shop/bills.py": BROKEN}, "Split")
    repo.commit({"shop/bills.py": None, "src/invoices.py": BROKEN}, "Lay out")
    renamed = repo.commit({"src/invoices.py": BROKEN.replace("invoice_total", "invoice_sum")})
    found = ask(repo, "invoice_sum() is off by one cent", good="v1.0")
    assert set(ids(found)) == {broke, renamed}
    (hunk,) = found.commits[ids(found).index(broke)].hunks
    assert (hunk.function, hunk.path) == ("src/invoices.py::invoice_sum", PATH)


def test_an_uncommitted_move_keeps_the_past(repo, ask):
    broke = repo.commit({PATH: OTHERS + BROKEN})
    repo.write({PATH: OTHERS, "shop/bills.py": BROKEN})
    assert ids(ask(repo, ISSUE, good="v1.0")) == [broke]


def merge_branch(repo, *changes):
    repo.git("switch", "-qc", "topic")
    commits = [repo.commit(files, f"Step {number}") for number, files in enumerate(changes)]
    repo.git("switch", "-q", "main")
    repo.commit({"README": "Shop"})
    repo.git("merge", "-q", "--no-ff", "-m", "Merge the invoice work", "topic")
    return commits


def test_it_names_the_commit_inside_a_merge_and_so_does_the_reason(repo, ask):
    other = {"shop/tax.py": "RATE = 1\n"}
    _, broke, _ = merge_branch(repo, other, {PATH: OTHERS + BROKEN}, {PATH: OTHERS + TYPED})
    found = ask(repo, ISSUE, good="v1.0")
    assert ids(found) == [broke]
    reasons = [reason.text for reason in found.results[0].reasons]
    assert f"changed since v1.0 in {broke[:12]} (Step 1)" in reasons


def test_the_reason_says_when_no_code_has_changed(repo, ask):
    repo.commit({PATH: OTHERS + TYPED.replace("int(", "round(")}, "Add types")
    found = ask(repo, ISSUE, good="v1.0")
    assert (found.commits, found.show_commits) == ((), True)
    reasons = [reason.text for reason in found.results[0].reasons]
    assert "changed since v1.0, but only in formatting, comments or types" in reasons


def test_a_fix_that_only_the_good_release_got_is_no_formatting(repo, ask):
    repo.git("switch", "-qc", "stable")
    repo.commit({PATH: OTHERS + BROKEN})
    repo.git("switch", "-q", "main")
    repo.commit({PATH: OTHERS + TYPED.replace("int(", "round(")}, "Add types")
    reasons = [reason.text for reason in ask(repo, ISSUE, good="stable").results[0].reasons]
    assert any(text.startswith("changed since stable") for text in reasons)
    assert not any("only in formatting" in text for text in reasons)


def test_without_diffs_a_bulk_reformatting_is_known_by_its_message(make_repo, ask):
    steps = "".join(f"def step{number}(a):\n    return a+{number}\n" for number in range(40))
    repo = make_repo({PATH: SOUND + steps})
    broke = repo.commit({PATH: BROKEN + steps}, "Fix the formatting of totals")
    black = repo.commit({PATH: FORMATTED + steps.replace("+", " + ")}, "Reformat with Black")
    found = ids(ask(repo, ISSUE, commits=False))
    assert broke in found
    assert black not in found


@pytest.mark.parametrize("commits", [True, False])
def test_ignored_commits_are_those_of_the_searched_revision(repo, ask, commits):
    listed = repo.commit({PATH: OTHERS + BROKEN})
    marks = f"\ufeff{listed.upper()}  # Upgraded\r\n# {repo.root}\r\n".encode()
    repo.commit({".git-blame-ignore-revs": marks})
    assert ids(ask(repo, ISSUE, commits=commits)) == [repo.root]
    assert ids(ask(repo, ISSUE, commits=commits, at="HEAD")) == [repo.root]
    assert listed in ids(ask(repo, ISSUE, commits=commits, at="HEAD^"))


def test_a_linked_list_of_ignored_commits_is_not_read(repo, ask, tmp_path):
    broke = repo.commit({PATH: OTHERS + BROKEN})
    (tmp_path / "outside").write_text(broke)
    (repo.path / ".git-blame-ignore-revs").symlink_to(tmp_path / "outside")
    assert ids(ask(repo, ISSUE, good="v1.0")) == [broke]


def test_nothing_after_the_searched_commit_counts(repo, ask):
    broke = repo.commit({PATH: OTHERS + BROKEN})
    then = ask(repo, REGRESSION, at=broke)
    repo.commit({PATH: OTHERS + BROKEN.replace("100", "10")}, ISSUE)
    assert ask(repo, REGRESSION, at=broke).commits == then.commits


def test_the_issue_s_versions_and_ids_choose_among_commits(repo, ask):
    commits = []
    for number, factor in enumerate(("100 + a", "100 + a + b", "100 + a + b + c"), 1):
        commits.append(repo.commit({PATH: OTHERS + SOUND.replace("100", factor)}))
        repo.git("tag", f"v1.{number}")
    assert ids(ask(repo, f"{ISSUE}\n\nIt works in 1.0, but fails in 1.1"))[0] == commits[0]
    assert ids(ask(repo, f"{ISSUE}\n\nIt works in 1.1, but fails in 1.2"))[0] == commits[1]
    assert ids(ask(repo, f"{ISSUE}\n\nBisected to {commits[0][:9]}"))[0] == commits[0]


def test_an_ordinary_query_reads_no_diff_and_does_not_show_its_commits(repo, ask, monkeypatch):
    (broke,) = merge_branch(repo, {PATH: OTHERS + BROKEN})
    lengthen(repo)
    asked = ask(repo, ISSUE, commits=True)
    assert asked.show_commits
    assert {commit.id for commit in asked.commits if commit.hunks} == {broke, repo.root}
    git, commands = Repository.git, []
    monkeypatch.setattr(Repository, "git", lambda *a, **k: commands.append(a[1]) or git(*a, **k))
    for found in (ask(repo, ISSUE), ask(repo, REGRESSION, commits=False)):
        assert (set(ids(found)), found.show_commits) == ({broke, repo.root}, False)
        assert not any(commit.hunks for commit in found.commits)
        assert list(commit_lines(found)) == []
    assert commands
    assert "diff-tree" not in commands


def test_past_its_deadline_it_says_that_the_commits_are_rough(repo):
    broke = repo.commit({PATH: OTHERS + BROKEN})
    with closing(Engine(repo.path)) as engine:
        found = engine.localize(Request(ISSUE, good="v1.0"), deadline=0)
    assert (ids(found), found.commits[0].hunks) == ([broke], ())
    assert any("no time to read the commits' diffs" in note for note in found.notes)


def test_a_warm_engine_answers_as_a_new_one(repo, ask):
    repo.commit({PATH: OTHERS + BROKEN})
    with closing(Engine(repo.path)) as engine:
        engine.localize(Request("greet() used to work"))
        repo.commit({PATH: OTHERS + TYPED.replace("100", "10")})
        assert engine.localize(Request(REGRESSION, top=1)).commits == ask(repo, REGRESSION).commits


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("money.go", "package shop\n\nfunc invoice_total(a int) int {\n%sreturn a * %d\n}\n"),
        ("Money.java", "class Money {\n  int invoice_total(int a) {\n%sreturn a * %d;\n  }\n}\n"),
        ("money.ts", "export function invoice_total(a: number) {\n%sreturn a * %d;\n}\n"),
        ("money.rs", "pub fn invoice_total(a: u32) -> u32 {\n%sa * %d\n}\n"),
        ("money.c", "int invoice_total(int a) {\n%sreturn a * %d;\n}\n"),
        ("money.rb", "def invoice_total(a)\n%sa * %d\nend\n"),
    ],
)
def test_other_languages(make_repo, ask, path, source):
    repo = make_repo({path: source % ("  ", 100)})
    broke = repo.commit({path: source % ("  ", 10)})
    repo.commit({path: (source % ("\t", 10)).replace("\n", "\r\n").encode()})
    found = ask(repo, ISSUE, good="HEAD~2")
    assert ids(found) == [broke]
    assert [line[0] for line in found.commits[0].hunks[0].lines if "a * 10" in line] == ["-", "+"]


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_that_lacks_the_commit_says_so_and_fetches_nothing(repo, ask, tmp_path, option):
    broke = repo.commit({PATH: OTHERS + BROKEN})
    repo.commit({"README": "Shop"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", option, repo.path.as_uri(), str(tmp_path / "clone"))
    repo.path = tmp_path / "clone"
    objects = repo.git("count-objects", "-v")
    found = ask(repo, REGRESSION)
    assert found.commits == ()
    assert any("clone" in note and "commit" in note and "may" in note for note in found.notes)
    with closing(Engine(repo.path)) as engine, pytest.raises(InputError, match="clone lacks"):
        engine.file_sides(broke, PATH)
    assert repo.git("count-objects", "-v") == objects


def test_nothing_is_read_outside_the_served_folders(repo):
    secret = repo.commit({"private/money.py": BROKEN.replace("100", "SECRET"), PATH: OTHERS})
    moved = repo.commit({"private/money.py": None, "shop/bills.py": BROKEN})
    whole = Repository.find(repo.path)
    with closing(Engine(Repository(whole.root, whole.common_dir, False, within=("shop/",)))) as it:
        found = it.localize(Request(REGRESSION))
        assert it.file_sides(moved, "shop/bills.py", "private/money.py").before is None
    assert ids(found)[0] == moved
    assert secret not in ids(found)
    assert "SECRET" not in str(found)


def test_both_sides_of_a_file_that_was_moved_and_edited(repo):
    moved = repo.commit({PATH: None, "shop/bills.py": OTHERS + BROKEN})
    with closing(Engine(repo.path)) as engine:
        (hunk,) = engine.localize(Request(ISSUE, good="v1.0")).commits[0].hunks
        sides = engine.file_sides(moved, hunk.path, hunk.old_path)
        assert (sides.parent, sides.before, sides.after) == (
            repo.root,
            OTHERS + SOUND,
            OTHERS + BROKEN,
        )
        assert engine.file_sides(repo.root, PATH).before is None
        with pytest.raises(InputError, match=r"has no source file shop/none\.py"):
            engine.file_sides(moved, "shop/none.py")


def test_a_subject_and_a_hunk_cannot_steer_the_terminal(repo, ask):
    repo.commit({PATH: OTHERS + SOUND.replace("price", "\x1b[2J")}, "Clear \x1b[2J")
    shown = "\n".join(commit_lines(ask(repo, ISSUE, good="v1.0")))
    assert shown.count("\\x1b[2J") == 2
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Regression in 2.1: totals are wrong", True),
        ("[regression] totals are wrong", True),
        ("Totals are wrong\nI think that this is a regression.", True),
        ("Totals are wrong\nIt was working fine before the last release", True),
        ("Totals are wrong after upgrading", True),
        ("Totals are wrong since Shop 2.1", True),
        ("Coupons no longer work", True),
        ("Totals are wrong\nBroken by #123", True),
        ("Totals are wrong", False),
        ("Logistic regression gives wrong weights", False),
        ("Totals are wrong\nI fit a regression model, and will add a regression test.", False),
        ("Totals are wrong\nThis function is used to add prices, since it is quick.", False),
        ("Totals are wrong\n```\nprint('this used to work')\n```", False),
        ("Totals are wrong\n### Is this a regression?\nNo", False),
    ],
)
def test_what_reads_like_a_regression(text, expected):
    assert reads_like_regression(read_issue(text)) == expected
