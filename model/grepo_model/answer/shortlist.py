"""The functions that follow the results, by name alone, for a reader who can choose among them."""

from collections.abc import Iterable
from itertools import islice

from grepo_model.ranking.ranked import Ranking
from grepo_model.results import Result, ShortlistedFile

SHORTLISTED = 50


def shortlist(ranking: Ranking, results: Iterable[Result]) -> tuple[ShortlistedFile, ...]:
    """A file stands where its best function does."""
    snapshot, shown = ranking.snapshot, {(result.path, result.name) for result in results}
    ranked = ((snapshot.path(node), snapshot.names[node]) for node in ranking.nodes.tolist())
    files: dict[str, list[str]] = {}
    for path, name in islice((place for place in ranked if place not in shown), SHORTLISTED):
        files.setdefault(path, []).append(name)
    return tuple(ShortlistedFile(path, tuple(names)) for path, names in files.items())
