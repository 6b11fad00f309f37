"""A link to a line of some revision leads to the definition that had the line then."""

import re
from dataclasses import replace

from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES, language_of
from grepo_model.issue.reader import Issue, Linked, PathMention

# github.com/acme/shop/blob/2950f66/src/shop/io.py, gitlab.com/acme/shop/-/blob/v2.1/shop/io.py
_LINK = re.compile(r"/(?:blob|blame|tree)/([\w.-]+)/(.+)")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_VERSION = re.compile(r"\d[._]\d")
_MOST_LINKS = 10  # Each costs two runs of git.


def with_links_followed(issue: Issue, repository: Repository | None) -> Issue:
    """A link to a revision that cannot be read keeps its file, and loses its line.

    One to a branch such as `main` keeps its line: nothing says where the branch stood.
    """
    paths, left = [], _MOST_LINKS
    for mention in issue.paths:
        link = _LINK.search(mention.path)
        if link and mention.line and (_COMMIT.fullmatch(link[1]) or _VERSION.search(link[1])):
            linked = None
            if repository and repository.common_dir and left > 0:
                linked = _read(repository, link[1], link[2], mention.line)
            mention, left = PathMention(mention.path, None, linked), left - 1
        paths.append(mention)
    return replace(issue, paths=tuple(paths))


def _read(repository: Repository, revision: str, path: str, line: int) -> Linked | None:
    name = revision if _COMMIT.fullmatch(revision) else f"refs/tags/{revision}"
    with repository.blobs() as blobs:
        data = blobs.read(f"{name}:{path}", MAX_FILE_BYTES + 1)
    language = language_of(path)
    if data is None or language is None or language.why_skipped(data):
        return None
    source = language.normalize(data)
    parsed, lines = language.parse(source), source.decode().split("\n")
    owners = parsed.owners()
    if line >= len(owners) or line > len(lines):
        return None
    return Linked(revision[:12], parsed.names[owners[line]], lines[line - 1].strip())
