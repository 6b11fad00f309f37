"""Which fields of a record are an issue's id, title, text and link."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from grepo.operations.wording import cut_end
from grepo.triage.backlog.rows import BadRow, Id, Issue, Record, Row
from grepo_model.issue.formats.characters import plain_text
from grepo_model.issue.formats.exported import BODIES, TITLES

# What people call an issue by comes before the tracker's own `id`.
_IDS = (
    *("instance id", "issue key", "key", "identifier", "iid", "number", "issue number"),
    *("bug id", "issue id", "ticket id", "id", "ticket", "#", "no", "nr"),
)
_TITLES = (*TITLES, "subject", "issue title", "bug title", "short desc", "short description")
_BODIES = (
    *BODIES,
    *("issue body", "issue description", "bug description", "text", "details", "content"),
    *("steps to reproduce", "repro steps", "stack trace", "traceback", "error message"),
    *(
        f"{kind} {what}"
        for kind in ("expected", "actual")
        for what in ("result", "results", "behavior", "behaviour")
    ),
)
_URLS = ("html url", "web url", "url", "link")
_LONGEST_TITLE = 300
_LONGEST_ID = 200
_NAMES_SHOWN = 12
# "Custom field (Stack trace)" -> "Stack trace"
_CUSTOM = re.compile(r"custom field \((.*)\)")
# "# Crash on save", "title: Crash on save"
_TITLE_MARK = re.compile(r"^(?:#{1,6} |title: )", re.IGNORECASE)
# "12.0", as pandas and spreadsheets write a number
_WITH_POINT = re.compile(r"(\d++)\.0")
_LINE = re.compile(r"[^\r\n]+")


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """`Issue ID`, `issue_id` and `issueId` are one name."""
    name = name.strip().casefold()
    name = custom[1] if (custom := _CUSTOM.fullmatch(name)) else name
    return "".join(filter(str.isalnum, name)) or name


@dataclass(frozen=True, slots=True)
class FieldNames:
    """Each is a list of keys, the likeliest first."""

    ids: tuple[str, ...]
    titles: tuple[str, ...]
    bodies: tuple[str, ...]
    given: tuple[str, ...]  # By the user, as they were typed.

    @classmethod
    def of(
        cls, id: str | None = None, title: str | None = None, bodies: Iterable[str] = ()
    ) -> Self:
        """A name that is given takes the place of the usual ones."""
        chosen = [[id] if id else [], [title] if title else [], list(bodies)]
        given = tuple(name for names in chosen for name in names)
        taken = set(map(key_of, given))
        ids, titles, texts = (
            tuple(map(key_of, names)) or tuple(k for k in map(key_of, usual) if k not in taken)
            for names, usual in zip(chosen, (_IDS, _TITLES, _BODIES), strict=True)
        )
        return cls(ids, titles, texts, given)

    def known_among(self, names: Iterable[str]) -> int:
        """None counts unless one of them holds text."""
        keys = set(map(key_of, names))
        texts = keys.intersection(self.titles + self.bodies)
        return len(texts | keys.intersection(self.ids)) if texts else 0

    def issue_of(self, record: Record, place: str, stand_in: Id) -> Row:
        """`stand_in` is the id, where there is no field for one."""
        fields = [(key_of(name), value) for name, value in record.fields]
        ids = list(map(_id_of, _named(fields, self.ids)))
        # Among the tracker's own numbers, a position would pass for one of them.
        id = next((it for it in ids if it is not None), place if ids else stand_in)
        values = [*_named(fields, self.titles), *(v for key, v in fields if key in self.bodies)]
        try:
            texts = [text for value in values if (text := _text_of(value).strip())]
        except (TypeError, RecursionError):
            return BadRow(id, place, "its title or body is not text")
        if not values:
            return BadRow(id, place, no_text_among(name for name, _ in record.fields))
        if len(texts) > 1 and texts[1].startswith(f"{texts[0]}\n"):  # The title is there twice.
            del texts[0]
        text = "\n\n".join(dict.fromkeys(texts))
        urls = (url for url in _named(fields, map(key_of, _URLS)) if _leads_to(url, id))
        return Issue(id, place, title_of(text), text, next(map(str, urls), None))


def title_of(text: str) -> str:
    lines = (line[0].strip() for line in _LINE.finditer(text))
    first = next((line for line in lines if any(map(str.isalnum, line))), "")
    plain = " ".join(plain_text(first[: 4 * _LONGEST_TITLE]).split())
    return cut_end(_TITLE_MARK.sub("", plain), _LONGEST_TITLE)


def no_text_among(names: Iterable[str]) -> str:
    return (
        f"no title or description is among its fields ({listed(names)}): "
        "name them with --title-field and --body-field"
    )


def listed(names: Iterable[str]) -> str:
    shown = [cut_end(name, 40) for name in dict.fromkeys(map(str.strip, names)) if name]
    return ", ".join([*shown[:_NAMES_SHOWN], *["…"] * (len(shown) > _NAMES_SHOWN)]) or "none"


def _named(fields: list[tuple[str, object]], keys: Iterable[str]) -> list[object]:
    return [value for wanted in keys for key, value in fields if key == wanted]


def _id_of(value: object) -> Id | None:
    if isinstance(value, str):
        whole = _WITH_POINT.fullmatch(value := value.strip())
        return cut_end(whole[1] if whole else value, _LONGEST_ID) or None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) is int else None


def _leads_to(url: object, id: Id) -> bool:
    """Bugzilla's `URL` is whatever the reporter typed, and so is no link to the issue."""
    if not isinstance(url, str) or not url.startswith(("https://", "http://")):
        return False
    return str(id) in re.split("[/=]", url.strip())


def _text_of(value: object) -> str:
    """Jira Cloud gives a description as a tree of blocks."""
    match value:
        case None:
            return ""
        case str(text):
            return text.replace("\r\n", "\n").replace("\r", "\n")
        case {"type": "text", "text": str(text), "marks": [{"type": "code"}, *_]}:
            return f"`{text}`"
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "hardBreak"}:
            return "\n"
        case {"type": str(kind), "content": list(content)}:
            text = "".join(map(_text_of, content))
            if kind == "codeBlock":
                return f"```\n{text}\n```\n"
            return f"{text}\n" if kind in ("paragraph", "heading") else text
        case {"type": str()}:  # A picture, a rule, a mention.
            return " "
    raise TypeError
