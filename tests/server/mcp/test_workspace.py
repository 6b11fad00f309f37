"""Which repositories a server keeps warm."""

import threading
from contextlib import closing

from grepo.mcp.workspace import MOST_WARM, Workspace
from grepo_model.ranking.network import BUNDLED_MODEL


def indexers():
    return sum(thread.name == "grepo-indexer" for thread in threading.enumerate())


def test_the_least_recently_used_repository_goes_cold(tmp_path):
    names = [f"repo{number}" for number in range(MOST_WARM + 1)]
    for name in names:
        (tmp_path / name).mkdir()
    with closing(Workspace([str(tmp_path)])) as workspace:
        first, second, *_ = [workspace.engine(name) for name in names[:-1]]

        workspace.engine(names[0])
        workspace.engine(names[-1])

        assert workspace.engine(names[0]) is first
        assert workspace.engine(names[1]) is not second
        assert indexers() == MOST_WARM
    assert indexers() == 0


def test_asking_for_the_status_starts_no_indexing(agent_for, shop):
    lines = agent_for(shop.path).text("index_status").splitlines()

    assert indexers() == 0
    assert lines == [
        f"The index of {shop.path}, commit {shop.git('rev-parse', 'HEAD')[:12]} is empty.",
        "Parsed: 0 files, 0 functions",
        "Source files: none",
        "Text files: markdown 1",
        "Pending: 5 files",
        "History: 0 of 1 commit",
        "Resolved by Jedi: 0 files",
        f"Model: {BUNDLED_MODEL}",
        "Note: the next `localize_bug` brings the index up to date by itself",
    ]
