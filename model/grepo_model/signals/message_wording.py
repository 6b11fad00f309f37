"""The wording for a commit that is like the issue. A merge is so by the messages it brought in."""

import re
from collections.abc import Mapping
from dataclasses import replace

from grepo_indexer.history.commits.messages import Commit
from grepo_indexer.terms import tokenize
from grepo_model.signals.regression_wording import named

_FEWEST_SHARED_WORDS = 2
# "Merge branch 'stable'", "Merge remote-tracking branch 'origin/main'", "Merge pull request #1 …"
_MERGE_LINE = re.compile(r"\AMerge (?:remote-tracking )?(?:branch|tag|commit|pull request).*")


def says_nothing(commit: Commit) -> bool:
    """Whether its subject is only what git writes for a merge."""
    return bool(_MERGE_LINE.match(commit.subject))


def like_the_issue(commit: Commit, weights: Mapping[int, float]) -> str | None:
    """`weights` has the issue's terms. None if no one message shares enough of them."""

    def likeness(one: Commit) -> float:
        shared = sorted(weights.keys() & tokenize(one.message.encode()).terms.tolist())
        return sum(weights[term] for term in shared) * (len(shared) >= _FEWEST_SHARED_WORDS)

    own, *merged = (
        Commit(id, commit.time, _MERGE_LINE.sub("", message))
        for id, message in ((commit.id, commit.message), *commit.merged)
    )
    best = own if likeness(own) else max(merged, key=likeness, default=own)
    if not likeness(best):
        return None
    if best is own or best.subject == commit.subject:
        return f"changed in {named(replace(best, id=commit.id))}, whose message is like the issue"
    merge = named(replace(own, message=""))
    return f"changed in {merge}, which merged {named(best)}, whose message is like the issue"
