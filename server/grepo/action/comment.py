"""The one comment that the Action keeps on an issue."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from grepo.engine import Engine
from grepo.formats.essentials import WORTH_READING
from grepo.formats.markdown import MarkdownAnswer
from grepo.integrations.github.client import Subject, get_json, not_github, write
from grepo.integrations.github.fetching import fetch_issue
from grepo.integrations.github.links import Link
from grepo.triage.findings import is_sure
from grepo_indexer.errors import InputError
from grepo_model.issue.failures import as_log
from grepo_model.request import Request

_MARKER = "<!-- grepo-localizer comment"
_FORMAT = 1
_AUTHOR = "github-actions[bot]"  # Of all that is written with a job's own token.
_FOOTER = (
    "<sub>GREPO Localizer guessed these from the issue's text. "
    "A score is the chance that the fix edits that place.</sub>"
)
_LONGEST = 65_536  # Characters. GitHub refuses more.
_PAGE = 100


def comment_on(link: Link, engine: Engine, top: int, min_score: float, *, may_add: bool) -> str:
    """Returns what it did. The issue is read anew, as it may have changed since the event."""
    body = _body(fetch_issue(link).text, engine, top, min_score)
    subject = Subject(link.host, str(link), "the number", "and give the job `issues: write`")
    issues = f"{link.host.api}/repos/{link.project}/issues"
    comments = f"{issues}/{link.number}/comments"
    own = next(filter(_is_ours, _listed(subject, comments)), None)
    if own is None:
        if body is None or not may_add:
            return f"{'It is unsure' if may_add else 'The issue is closed'}, so it says nothing."
        write(subject, "POST", comments, {"body": body})
        return "It has commented."
    if body is None:
        write(subject, "DELETE", f"{issues}/comments/{int(own['id'])}")
        return "It is unsure now, so it has removed its comment."
    if body == own["body"]:
        return "Its comment is up to date."
    write(subject, "PATCH", f"{issues}/comments/{int(own['id'])}", {"body": body})
    return "It has updated its comment."


def _body(issue: str, engine: Engine, top: int, min_score: float) -> str | None:
    """None if it is unsure. Only committed code is searched, as a job's own files may be secret."""
    if len(issue.split(maxsplit=1)) < 2:  # The engine would fetch a lone link, with our token.
        return None
    try:
        request = Request(issue, top=top, at="HEAD")
        as_log(issue)
    except InputError:  # The reporter's mistake must not fail the maintainer's job.
        return None
    found = engine.localize(request)
    if not is_sure(found, min_score):
        return None
    # The other notes are for whoever runs the search. Pasted logs get one list, as any issue does.
    notes = tuple(note for note in found.notes if note.startswith("it may be fixed already"))
    results = tuple(it for it in found.results if it.rank == 1 or it.score >= WORTH_READING)
    found = replace(found, results=results, notes=notes, failures=())
    lines = MarkdownAnswer(found, engine.repository, request.at).lines()
    body = "\n".join([f"{_MARKER} {_FORMAT} -->", "", *lines, "", _FOOTER])
    return body if len(body) <= _LONGEST else None


def _listed(subject: Subject, comments: str) -> Iterator[dict[str, Any]]:
    url: str | None = f"{comments}?per_page={_PAGE}"
    while url:
        page, url = get_json(subject, url, _PAGE)
        if not isinstance(page, list):
            raise not_github(subject)
        yield from page


def _is_ours(comment: dict[str, Any]) -> bool:
    """Anybody can copy the marker, and other workflows write under the same name."""
    author = (comment.get("user") or {}).get("login")
    return author == _AUTHOR and (comment.get("body") or "").startswith(_MARKER)
