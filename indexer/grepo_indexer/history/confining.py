"""History as it may be told when only some folders of a repository may be read.

A commit is named only for a definition that it changed. So one that touched nothing inside could
show only as the earlier past of a definition that was moved in, or among those of a merge.
"""

import json
from collections.abc import Mapping

import numpy as np

from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.history.commits.log import Step
from grepo_indexer.history.diffs.changes import How
from grepo_indexer.history.records import CHANGE, Record, place_key


def confined(repository: Repository, records: Mapping[Step, Record]) -> dict[Step, Record]:
    """The stored records stay whole, since the index is shared."""
    merged = (commit for record in records.values() for commit, _ in record.commit().merged)
    inside = _touching(repository, list(merged))
    return {
        step: _without_outer_origins(repository, _with_merged(record, inside))
        for step, record in records.items()
    }


def _touching(repository: Repository, commits: list[str]) -> set[str]:
    """Those that change a file inside. None, if a partial clone cannot tell."""
    if not commits:
        return set()
    folders = [f":(literal){folder}" for folder in repository.within]
    options = ("--stdin", "--root", "-r", "--no-patch", "--no-renames", "--", *folders)
    given = "".join(f"{commit}\n" for commit in commits).encode()
    try:
        return set(repository.git("diff-tree", *options, given=given).decode().split())
    except GrepoError:
        return set()


def _with_merged(record: Record, kept: set[str]) -> Record:
    commit = record.commit()
    merged = [one for one in commit.merged if one[0] in kept]
    return record._replace(message_json=json.dumps([commit.message, merged]))


def _without_outer_origins(repository: Repository, record: Record) -> Record:
    """What was moved in counts as added."""
    outer = [origin for origin in record.origins().values() if not repository.holds(origin.path)]
    if not outer:
        return record
    changes = np.frombuffer(record.change_bytes, CHANGE).copy()
    moved_in = np.isin(changes["origin"], list(map(place_key, outer)))
    changes["how"][moved_in], changes["origin"][moved_in] = How.ADDED, 0
    return record._replace(change_bytes=changes.tobytes())
