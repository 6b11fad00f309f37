"""Which of the project's own releases an issue speaks of."""

import re
from itertools import islice

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history import History
from grepo_indexer.history.commits.releases import Revision, version_key
from grepo_indexer.languages import Role, role_of
from grepo_model.issue.versions import versions_in

_MOST_RELEASES = 6  # Each costs two runs of git, and a pasted changelog may name dozens.


def named_releases(
    history: History, snapshot: Snapshot, issue: str
) -> tuple[Revision | None, Revision | None]:
    """The newest tagged version that the issue says worked, and the newest that has the bug."""
    commit = snapshot.listing.commit
    mentions = list(versions_in(issue)) if commit else []
    names = _project_names(snapshot) if mentions else set()
    own = [found for found in mentions if not found.subject or _is_one_of(found.subject, names)]
    worked = {key for found in own if found.worked and (key := version_key(found.number))}
    failed = {key for found in own if (key := version_key(found.number))} - worked
    if not commit or not worked | failed:
        return None, None
    tagged = dict(islice(history.releases(worked | failed, commit), _MOST_RELEASES))
    reported = max(failed & tagged.keys(), default=None)
    # What works only in a later version than all that fail is no regression.
    earlier = [key for key in worked & tagged.keys() if reported is None or key < max(failed)]
    return tagged[max(earlier)] if earlier else None, tagged[reported] if reported else None


def _is_one_of(subject: str, names: set[str]) -> bool:
    """pyyaml is `yaml`, and scikit-learn is `sklearn`; but pytest-django is not `django`."""
    whole, last = _letters(subject), _letters(re.split(r"[-_]", subject)[-1])
    if names & {whole, whole.removeprefix("py"), whole.removesuffix("py")}:
        return True
    return last != whole and len(last) > 3 and any(name[1:].endswith(last) for name in names)


def _project_names(snapshot: Snapshot) -> set[str]:
    paths = [path for path in snapshot.paths if role_of(path) is Role.SOURCE]
    names: set[str] = set()
    for language in snapshot.languages:
        own = language.project_names([path for path in paths if path.endswith(language.suffixes)])
        names |= set(map(_letters, own)) - {language.name}  # "Python 3.12" is no release of ours.
    return names


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
