"""Who owns a file, by GitHub's rules for `CODEOWNERS`."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Self

from grepo_indexer.git.repository import Repository
from grepo_indexer.texts.reading import read_unlinked
from grepo_model.issue.formats.decode import decode_text

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # The first that exists counts.
_MOST_BYTES = 3 << 20  # GitHub does not load a larger one.
# "/docs/  @a @b" -> "/docs/", "@a", "@b"; r"my\ file @a" -> r"my\ file", "@a"
_WORD = re.compile(r"(?:\\.|\S)+")
# @octocat, @acme/web-team, ann@example.com
_OWNER = re.compile(r"@[\w-]++(?:/[\w.-]++)?|[^@\s]++@[\w-]++(?:\.[\w-]++)++")
# What .gitignore has and CODEOWNERS has not: "!build", "[ab].txt", r"\#file"
_UNSUPPORTED = re.compile(r"^!|^\\#|(?<!\\)\[")
# r"\ " -> " "; r"\[" -> "[[]", which is how fnmatch spells it
_ESCAPED = re.compile(r"\\(.)")
_ANY_FOLDERS = "**"


@dataclass(slots=True)
class Owners:
    path: str | None = None  # Of the file that was read.
    notes: list[str] = field(default_factory=list)
    _rules: list[tuple[list[list[str]], tuple[str, ...]]] = field(default_factory=list)
    _known: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def read(cls, repository: Repository, commit: str | None) -> Self:
        """At a commit, or else in the working tree."""
        tree = repository.tree(commit) if commit else {}
        for path in _PLACES:
            data = None
            if path in tree:
                with repository.blobs() as blobs:
                    data = blobs.read(tree[path], _MOST_BYTES)
            elif not commit:
                data = read_unlinked(repository.root, path, _MOST_BYTES)
            if data is not None and len(data) == _MOST_BYTES:
                return cls(notes=[f"{path} is left out, as GitHub leaves out one over 3 MB"])
            if data is not None:
                return cls.parse(path, decode_text(data))
        return cls()

    @classmethod
    def parse(cls, path: str, text: str) -> Self:
        owners, invalid = cls(path), []
        for number, line in enumerate(text.splitlines(), 1):
            words = _WORD.findall(line)
            end = next((at for at, word in enumerate(words) if word.startswith("#")), None)
            if not words[:end]:
                continue
            pattern, *names = words[:end]
            if _UNSUPPORTED.search(pattern) or not all(map(_OWNER.fullmatch, names)):
                invalid.append(number)
            else:
                owners._rules.append((_readings(pattern), tuple(dict.fromkeys(names))))
        if invalid:
            more = f" and {len(invalid) - 1:,} more" if len(invalid) > 1 else ""
            owners.notes.append(f"skipped line {invalid[0]}{more} of {path}, as GitHub would")
        return owners

    def of(self, path: str) -> tuple[str, ...]:
        """The last rule that matches decides, even if it names nobody."""
        if path not in self._known:
            parts = path.split("/")
            matching = (
                names
                for readings, names in reversed(self._rules)
                if any(_matches(reading, parts) for reading in readings)
            )
            self._known[path] = next(matching, ())
        return self._known[path]


def _readings(pattern: str) -> list[list[str]]:
    """The globs, one for each part of a path, of the file that it names and of those in its folder.

    Unlike in .gitignore, `docs/*` does not reach into the folders in `docs`.
    """
    globs = [_ESCAPED.sub(_literally, part) for part in pattern.split("/") if part]
    if "/" not in pattern.rstrip("/"):
        globs.insert(0, _ANY_FOLDERS)
    inside = [*globs, _ANY_FOLDERS, "*"]
    if pattern.endswith(("/", "/**")):
        return [inside]
    return [globs] if pattern.endswith("/*") else [globs, inside]


def _literally(escaped: re.Match[str]) -> str:
    return f"[{escaped[1]}]" if escaped[1] in "*?[" else escaped[1]


def _matches(globs: list[str], parts: list[str]) -> bool:
    reached = {0}  # How many of the parts the globs so far can have matched.
    for glob in globs:
        if glob == _ANY_FOLDERS:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and fnmatchcase(parts[n], glob)}
        if not reached:
            return False
    return len(parts) in reached
