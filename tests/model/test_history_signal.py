from contextlib import ExitStack, closing

import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.network import load_network
from grepo_model.request import Request
from grepo_model.signals.history import History

NAMES = [f"step_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]


class Steps:
    """A module of functions that differ only in their past."""

    def __init__(self, make_repo, names=NAMES):
        self.results = dict.fromkeys(names, 0)
        self.repo = make_repo()
        self.edit("Begin")

    def edit(self, message, *names):
        self.results |= {name: self.results[name] + 1 for name in names}
        code = "".join(f"def {name}():\n    return {n}\n" for name, n in self.results.items())
        return self.repo.commit({"steps.py": code}, message)


@pytest.fixture
def steps(make_repo):
    return Steps(make_repo)


@pytest.fixture
def open_pipeline():
    with ExitStack() as stack:
        yield lambda repo, **options: Pipeline(
            stack.enter_context(closing(Index(repo.path))), **options
        )


@pytest.fixture
def columns(open_pipeline):
    """The history features that are not zero, as `columns[feature][function]`."""

    def read(repo, issue, **options):
        ranking = open_pipeline(repo, **options).rank(Request(issue))
        found, names = ranking.subgraph.evidence.columns, ranking.snapshot.names
        return {
            feature: {
                name: value for name, value in zip(names, found[feature], strict=True) if value
            }
            for feature in History.FEATURES
            if found[feature].any()
        }

    return read


def history_reasons(found):
    reasons = ((result.name, reason) for result in found.results for reason in result.reasons)
    return {name: reason.text for name, reason in reasons if reason.kind == "history"}


def test_recency_churn_and_fixes(steps, columns):
    steps.edit("Fixed a crash", "step_a")
    steps.edit("Tidy up", "step_a", "step_b")
    steps.edit("Tidy up", "step_c")
    found = columns(steps.repo, "Something is wrong")
    assert sorted(found["last_change"], key=found["last_change"].get)[-1] == "step_c"
    assert found["churn"]["step_a"] > found["churn"]["step_b"] == found["churn"]["step_c"]
    assert list(found["fixes"]) == ["step_a"]


def test_co_change_leads_from_a_named_function_to_its_partner(steps, columns):
    steps.edit("Tidy up", "step_a", "step_q")
    steps.edit("Tidy up", "step_b", "step_r")
    shared = columns(steps.repo, "`step_a()` is wrong")["co_change"]
    assert shared["step_q"] > 2 * shared["step_r"]


def test_a_message_like_the_issue_leads_to_code_that_shares_no_word(make_repo, open_pipeline):
    """Its function is the last of more than the network reads, so it has to become an anchor."""
    names = [f"step_{number:03}" for number in range(load_network().budget + 50)]
    steps = Steps(make_repo, names)
    commit = steps.edit("Round prices in Swiss francs", names[-1])
    for number in range(8):
        steps.edit(f"Update translations {number}", names[number])
    issue = Request("Prices in Swiss francs are rounded wrongly", top=3)
    found = open_pipeline(steps.repo).localize(issue)
    assert found.results[0].name == names[-1]
    assert history_reasons(found) == {
        names[-1]: f"changed in {commit[:12]} (Round prices in Swiss francs), "
        "whose message is like the issue"
    }
    assert not any("nothing in the issue matches" in note for note in found.notes)


def merge(steps, *edits):
    """The merge of a branch with a commit for each message and name, and then those commits."""
    steps.repo.git("checkout", "-q", "-B", "stable")
    commits = [steps.edit(*edit) for edit in edits]
    steps.repo.git("checkout", "-q", "main")
    subject = "Merge remote-tracking branch 'origin/stable'"
    steps.repo.git("merge", "-q", "--no-ff", "-m", subject, "stable")
    return steps.repo.git("rev-parse", "HEAD").strip(), *commits


@pytest.mark.parametrize("start", ["", "Merge commit from fork\n\n"])
def test_a_merge_is_like_the_issue_by_a_commit_that_it_brought_in(steps, open_pipeline, start):
    message = f"{start}Round prices in Swiss francs"
    merged, alike, _ = merge(steps, (message, "step_a"), ("Tidy", "step_a"))
    found = open_pipeline(steps.repo).localize(Request("Swiss francs are rounded wrongly"))
    assert history_reasons(found) == {
        "step_a": f"changed in {merged[:12]}, which merged {alike[:12]} "
        "(Round prices in Swiss francs), whose message is like the issue"
    }


@pytest.mark.parametrize("issue", ["The remote branch is not stable", "Prices in the manual"])
def test_a_merge_is_no_reason_by_its_own_line_or_by_scattered_words(steps, open_pipeline, issue):
    for _ in range(3):
        merge(steps, ("Round prices", "step_a"), ("Fix the manual", "step_b"))
    assert history_reasons(open_pipeline(steps.repo).localize(Request(issue, top=30))) == {}


def test_cited_commits_and_repeated_fixes_are_reasons(steps, open_pipeline, columns):
    cited = steps.edit("Tidy up (#4321)", "step_a")
    fixes = [steps.edit("Fix it", "step_b") for _ in range(3)]
    issue = f"Bisected to https://example.org/commit/{cited}"
    assert history_reasons(open_pipeline(steps.repo).localize(Request(issue, top=30))) == {
        "step_a": f"changed in {cited[:12]} (Tidy up (#4321)), which the issue cites",
        "step_b": f"changed in 3 fixes, last in {fixes[-1][:12]} (Fix it)",
    }
    assert list(columns(steps.repo, "Broken by #4321")["cited_ticket"]) == ["step_a"]


def test_a_shallow_clone_ranks_as_training_shows_one(steps, make_repo, open_pipeline, columns):
    """Training blanks the history columns, so no other column may depend on history."""
    steps.edit("Fix the first step", "step_a", "step_b")
    clone = make_repo()
    clone.git("pull", "-q", "--depth=1", steps.repo.path.as_uri(), "main")
    request = Request("The first step is wrong")
    full, shallow = (open_pipeline(repo).rank(request).subgraph for repo in (steps.repo, clone))
    differing = {
        name
        for name, column in full.evidence.columns.items()
        if (column != shallow.evidence.columns[name]).any()
    }
    assert "all_commit" in differing
    assert differing <= set(History.FEATURES)
    assert columns(clone, request.issue) == columns(steps.repo, request.issue, shallow=True) == {}


def test_a_root_commit_says_nothing(steps, columns):
    assert columns(steps.repo, "Begin") == {}


def test_only_the_models_window_is_read(steps, columns, monkeypatch):
    for name in ("step_a", "step_b", "step_c"):
        steps.edit("Tidy up", name)
    assert len(columns(steps.repo, "Tidy")["churn"]) == 3
    monkeypatch.setattr(load_network(), "window", 2)
    assert list(columns(steps.repo, "Tidy")["churn"]) == ["step_b", "step_c"]


@pytest.mark.parametrize(("files", "waits"), [(3, True), (501, False)])
def test_a_server_does_not_wait_for_one_commit_that_imports_a_project(make_repo, files, waits):
    repo = make_repo({f"part{number}.py": "def run():\n    return 0\n" for number in range(files)})
    with closing(Index(repo.path, jobs=1)) as index:
        notes = Pipeline(index).rank(Request("run fails"), wait=False).notes
    assert notes == (() if waits else ("history is 0% indexed, so the ranking does without it",))
