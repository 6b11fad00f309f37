"""A backlog from the open issues of the project that a repository was cloned from."""

from collections.abc import Callable, Sequence

from grepo.integrations.github.links import home_of
from grepo.integrations.github.listing import open_issues
from grepo.triage.backlog.fields import FieldNames
from grepo.triage.backlog.rows import Backlog, Record
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository


def fetch_backlog(
    repository: Repository, labels: Sequence[str], say: Callable[[str], None]
) -> Backlog:
    """If a later page fails, it has the earlier ones."""
    if (home := home_of(repository)) is None:
        raise InputError(
            f"no remote of {repository.root} names a project on GitHub: add one, "
            "or give a file from `gh issue list --json number,title,body,url`"
        )
    host, project = home
    name = project + (f", labelled {' and '.join(labels)}" if labels else "")
    backlog, fields = Backlog(name), FieldNames.of()
    say(f"Fetching the open issues of {name}")
    try:
        for issue in open_issues(host, project, labels, say):
            record, number = Record(0, list(issue.items())), issue["number"]
            backlog.rows.append(fields.issue_of(record, f"{project}#{number}", number))
    except GrepoError as error:
        if not backlog.rows:
            raise
        backlog.cut_short = f"only the oldest {len(backlog.rows):,} could be fetched, since {error}"
    return backlog
