"""Which issue a URL or a number names, and which project a repository belongs to."""

import re
from dataclasses import dataclass

from grepo_indexer.errors import InputError
from grepo_indexer.git.github_hosts import Host, default_host
from grepo_indexer.git.repository import Repository

_NAME = r"(?!\.+(?:[/#]|$))[\w.-]+"  # Never `..`, which would lead elsewhere in the API.
_PROJECT = rf"(?P<project>{_NAME}/{_NAME})"
# https://github.com/o/r/issues/12#issuecomment-3, github.com/o/r/pull/12/files
_URL = re.compile(
    rf"(?:(?P<scheme>https?)://)?(?P<host>[\w.-]+(?::\d{{1,5}})?)/{_PROJECT}"
    r"/(?:issues|pull)/(?P<number>\d{1,10})(?:[/?#]\S*)?",
    re.ASCII | re.IGNORECASE,
)
# #12, o/r#12
_NUMBER = re.compile(rf"{_PROJECT}?#(?P<number>\d{{1,10}})", re.ASCII)
_ANY_URL = re.compile(r"https?://\S+", re.IGNORECASE)
# https://me@github.com/o/r.git, ssh://git@github.com:22/o/r, git@github.com:o/r.git
_REMOTE = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?(scheme)(?P<port>:\d{1,5})?/|:/?)"
    rf"(?P<project>{_NAME}/{_NAME}?)(?:\.git)?/?",
    re.ASCII,
)
_REMOTES_FIRST = ("upstream", "origin")  # A fork seldom has issues of its own.


@dataclass(frozen=True, slots=True)
class Link:
    host: Host
    project: str  # As owner/name.
    number: int

    def __str__(self) -> str:
        return f"{self.project}#{self.number}"


def find_link(text: str, repository: Repository) -> Link | None:
    """None for an issue's own text, whatever links it holds."""
    text = text.strip().removeprefix("<").removesuffix(">")
    if (url := _URL.fullmatch(text)) and (url["scheme"] or "." in url["host"]):
        return Link(Host.of(url["host"], url["scheme"]), url["project"], int(url["number"]))
    if _ANY_URL.fullmatch(text):
        raise InputError(
            "the issue is only a link, and not one like https://github.com/OWNER/NAME/issues/123: "
            "paste its text"
        )
    short = _NUMBER.fullmatch(text)
    if short is None:
        return None
    host, project = home_of(repository) or (default_host(), None)
    if (project := short["project"] or project) is None:
        raise InputError(
            f"no remote of {repository.root} says which project {text} belongs to: "
            f"write OWNER/NAME{text}, or give the issue's URL"
        )
    return Link(host, project, int(short["number"]))


def home_of(repository: Repository) -> tuple[Host, str] | None:
    """The host and the project that the repository was cloned from."""
    remotes = repository.remotes()
    for name in (*_REMOTES_FIRST, *remotes):
        if remote := _REMOTE.fullmatch(remotes.get(name, "")):
            if remote["scheme"] in ("http", "https"):
                host = Host.of(remote["host"] + (remote["port"] or ""), remote["scheme"])
            else:
                host = Host.over_ssh(remote["host"])
            return host, remote["project"]
    return None
