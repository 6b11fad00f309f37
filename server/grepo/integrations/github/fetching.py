"""One issue from GitHub's REST API."""

from dataclasses import dataclass

from grepo.integrations.github.client import Subject, get_json, not_github
from grepo.integrations.github.links import Link
from grepo_indexer.escapes import printable

_LONGEST_TITLE = 256


@dataclass(frozen=True, slots=True)
class Issue:
    title: str
    text: str  # The title and the body.


def fetch_issue(link: Link) -> Issue:
    subject = Subject(link.host, str(link), "the number", "or paste the issue's text")
    fields, _ = get_json(subject, f"{link.host.api}/repos/{link.project}/issues/{link.number}")
    try:
        title, text = fields["title"], fields["title"] + "\n\n" + (fields.get("body") or "")
    except (LookupError, TypeError):
        raise not_github(subject) from None
    return Issue(printable(title[:_LONGEST_TITLE]), text)
