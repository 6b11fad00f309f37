"""A project's open issues, page by page."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import urlencode

from grepo.integrations.github.client import RateLimitError, Subject, get_json, not_github
from grepo_indexer.git.github_hosts import Host

_PAGE = 100  # The most that GitHub gives.
_LONGEST_WAIT_SECONDS = 60  # Also what GitHub asks for when it names no time.
_WAITS = 2  # For one page.


def open_issues(
    host: Host, project: str, labels: Sequence[str], say: Callable[[str], None]
) -> Iterator[dict[str, Any]]:
    """Those with all the labels, and no pull requests.

    The oldest come first, so that an issue which is opened meanwhile shifts no page.
    """
    subject = Subject(host, project, "the remote", "or give a file from `gh issue list --json`")
    asked = {"state": "open", "sort": "created", "direction": "asc", "per_page": _PAGE}
    query = urlencode(asked | ({"labels": ",".join(labels)} if labels else {}))
    url: str | None = f"{host.api}/repos/{project}/issues?{query}"
    pages, numbers = set[str](), set[int]()
    while url and url not in pages:
        pages.add(url)
        page, url = _page(subject, url, say)
        if not isinstance(page, list) or not all(map(_is_issue, page)):
            raise not_github(subject)
        for issue in page:
            if "pull_request" not in issue and issue["number"] not in numbers:
                numbers.add(issue["number"])
                yield issue


def _is_issue(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("number"), int)


def _page(subject: Subject, url: str, say: Callable[[str], None]) -> tuple[Any, str | None]:
    """It waits out a short rate limit."""
    for _ in range(_WAITS):
        try:
            return get_json(subject, url, _PAGE)
        except RateLimitError as error:
            seconds = _LONGEST_WAIT_SECONDS if error.seconds is None else error.seconds
            if seconds > _LONGEST_WAIT_SECONDS:
                raise
            say(f"{subject.host.name} has rate-limited this client: waiting {seconds} s")
            time.sleep(seconds)
    return get_json(subject, url, _PAGE)
