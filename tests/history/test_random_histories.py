"""Seeded histories of edits, renames, moves, merges, rebases, amends and resets."""

from itertools import pairwise

import pytest

from grepo_indexer.history import History
from grepo_indexer.history.diffs.changes import How
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request

SEEDS = range(3)
ISSUE = "Since the last release, the cookie header is lost\n\nversion 1.0 works, but 1.1 does not."


def contents(index, history, at=None):
    """All that an index says of a snapshot."""
    snapshot = index.snapshot(at)
    timeline = history.timeline(snapshot, None)
    nodes = range(len(snapshot))
    return {
        "files": dict(zip(snapshot.paths, snapshot.files, strict=True)),
        "commits": timeline.window.records,
        "uncommitted": timeline.uncommitted,
        "versions": [timeline.versions(node) for node in nodes],
        "co-changed": [timeline.co_changed(node) for node in nodes],
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_an_index_kept_up_equals_one_built_from_scratch(seed, make_project, new_index):
    project = make_project(seed)
    kept = new_index(project.repo.path)
    history = History(kept)
    for step, _ in enumerate(project.steps(12)):
        if step % 3 == 0:  # Queries read a few commits, and leave gaps for later.
            history.extend(kept.repository.head(), 2)
        scratch = new_index(project.repo.path)
        expected = contents(scratch, History(scratch))
        assert contents(kept, history) == expected, step
        assert contents(kept, History(kept)) == expected, step  # From the stored rows alone.
        scratch.close()
    kept.prune()
    for commit in project.repo.git("rev-list", "--all").split():
        scratch = new_index(project.repo.path)
        assert contents(kept, History(kept), commit) == contents(scratch, History(scratch), commit)
        scratch.close()


@pytest.mark.parametrize("seed", SEEDS)
def test_each_function_has_exactly_the_versions_that_it_went_through(
    seed, make_project, timeline_of
):
    project = make_project(100 + seed)
    for _ in project.steps(24):
        pass
    line = project.repo.git("rev-list", "--first-parent", "HEAD").split()
    states = [*map(project.functions_at, line), {}]
    timeline, nodes = timeline_of(project.repo, "HEAD")
    seen = set()
    for number, (path, name, _) in states[0].items():
        expected = []
        for commit, (after, before) in zip(line, pairwise(states), strict=True):
            now, earlier = after.get(number), before.get(number)
            if now != earlier:
                how = How.ADDED if earlier is None else How(0)
                how |= How.MOVED if earlier and earlier[:2] != now[:2] else 0
                how |= How.EDITED if earlier and earlier[2] != now[2] else 0
                expected.append((commit, now[:2], how, expected[-1][0] if expected else None))
                seen.add(how)
        versions = timeline.versions(nodes[f"{path}::{name}"])
        assert [(v.start.id, v.place, v.how, v.end) for v in versions] == expected
    assert seen >= {How.ADDED, How.EDITED, How.MOVED}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_ranking_is_the_same_whether_or_not_later_commits_exist(seed, make_project, new_index):
    project = make_project(200 + seed)
    repo, tags = project.repo, ["v1.0", "v1.1"]
    then = {}
    for step, _ in enumerate(project.steps(9)):
        commit = repo.git("rev-parse", "HEAD").strip()
        if commit not in then:
            if step > 4 and tags:  # The first rankings name versions that are yet to come.
                repo.git("tag", tags.pop(0))
            request = Request(ISSUE, at=commit, top=50)
            then[commit] = request, Pipeline(new_index(repo.path)).localize(request)
    later = new_index(repo.path)
    for commit in then:
        History(later).extend(commit)
    pipeline = Pipeline(later)
    for request, found in then.values():
        assert pipeline.localize(request) == found
    results = [result for _, found in then.values() for result in found.results]
    reasons = [reason.text for result in results for reason in result.reasons]
    assert any("since v1.0" in reason for reason in reasons)
