"""Sorts an issue's lines into title, prose, code, tracebacks, errors and boilerplate."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby
from urllib.parse import unquote

from grepo_indexer.languages import all_languages
from grepo_indexer.languages.stacks import FENCE, Frame
from grepo_model.issue.formats.characters import plain_text, scripts_apart
from grepo_model.issue.formats.markup import SUFFIX, apart_from_fence, plain_prose, without_markup
from grepo_model.issue.formats.strings import out_of_strings
from grepo_model.issue.frames import read_stacks, restored_lines
from grepo_model.issue.sections import Slot, heading


class Part(IntEnum):
    TITLE = 0
    PROSE = 1
    CODE = 2
    TRACE = 3
    ERROR = 4
    HINT = 5  # Not in the issue: a query or an entity that the caller added.


@dataclass(frozen=True, slots=True)
class Line:
    part: Part
    slot: Slot
    text: str


@dataclass(frozen=True, slots=True)
class Linked:
    """What stood on a permalink's line, in the link's own revision."""

    revision: str
    name: str  # Of the definition around it. A module's is empty.
    code: str


@dataclass(frozen=True, slots=True)
class PathMention:
    path: str
    line: int | None
    linked: Linked | None = None  # In place of the line.


@dataclass(frozen=True, slots=True)
class Issue:
    text: str  # Whole, but for escapes, HTML comments and what wrapped its tracebacks.
    title: str
    lines: tuple[Line, ...]  # In order, without links, template text and version lists.
    sections: dict[Slot, str]
    code_blocks: tuple[str, ...]
    tracebacks: tuple[tuple[Frame, ...], ...]
    errors: tuple[str, ...]
    paths: tuple[PathMention, ...]


_LONGEST_TITLE = 300
_WORD = re.compile(r"\w")
_URL = re.compile(r"https?://[^\s<>\"')\]`]+")
# https://docs.example.org/api.html#pkg.Reader.read, or …/generated/pkg.Reader.read.html
_DOCUMENTED = re.compile(r"#(\w+(?:\.\w+)+)$|/(\w+(?:\.\w+)+)\.html(?:#.*)?$")
# pkg/io.py, pkg\io.py:133, …/blob/main/pkg/io.py#L133, "io.py line 133"
_PATH = re.compile(
    rf"(?<![\w./\\-])([\w./\\-]{{1,300}}?{SUFFIX.pattern})\b"
    r"(?:(?:\?plain=1)?(?:#L|:|`?,? \(?(?:at |on )?[lL]ines? )(\d{1,7}))?"
)
_PROMPTS = "|".join(prompt for language in all_languages() for prompt in language.prompts)
_PROMPT = re.compile(rf"^\s*+(?:{_PROMPTS})(?: |$)")
_STATEMENTS = "|".join(start for language in all_languages() for start in language.statements)
# Besides: a shell's command, an assignment, a call, a closing bracket, a test's failing line
_CODE = re.compile(
    rf"\s*+(?:{_STATEMENTS}|\$ \w|[\w.\[\]'\"]++(?:, \w++)*+ ?[-+*|]?= ?\S"
    r"|[\w.]++\((?:.*[),:])?\s*+$|[)\]}]++,?$)|> {3}"
)
# "2024-05-01 12:00:03,120 INFO …", "[0618 07:42:45 @io.py] …", "INFO:root:…", '{"level": …'
_LOG = re.compile(
    r"\W{0,3}(?:(?:[\d/.,-]{4,11}[ T]|[A-Z][a-z]{2} ++\d\d? |[IWE]\d{4} )\d\d:\d\d:\d\d"
    r"|(?:DEBUG|INFO)(?::\w|\]| {2}| - ))|\{\"\w++\": ?"
)
# Under a line of code, an indented line that is no item of a list.
_CONTINUED = re.compile(r"(?: {2}|\t)\s*+(?![-*+] |\d++\. )")
# "numpy==1.26.4", "- Python: 3.11.2 (main)", "scipy    1.11.0  py311_0", "- [x] I have searched"
_BOILERPLATE = re.compile(
    r"\W{0,6}[\w.\-]{1,40}(?:(?: (?i:version)\W{0,4} *+|==| {2,}+)v?\d++\.\d"
    r"|(?:\**:\** *+| )v?\d++\.\d++\.\d)[\w.+\-]*+(?: ++\S++){0,2}\s*+$"
    r"|\s*+[-*] \[[ xX]\] (?:I |This |Check|Search|Read)|\s*+\(last modified by | ++Binary file \""
    # "pywin32==306", "pkg @ file:///tmp/pkg", "-e git+…#egg=pkg", "- zlib=1.2.13=h5eee_0"
    r"|\s*+(?:[\w.-]{3,80}+(?:==\d[\d.]\S*+| @ (?:file:|git\+)\S*+| @)|-e git\+\S*+"
    r"|(?:- )?[\w.-]++=\d[\w.]*+=\w++|Package {2,}+Version.*|_No response_)\s*+$"
)
_SETTING = re.compile(r"\d\.\d|: |(?i:version)|^\W*+(?:\S++\s*+){1,3}$")
_SENTENCE_WORDS = 15


def read_issue(text: str) -> Issue:
    """Takes any text. The first line is the title, unless it is part of a traceback."""
    plain = without_markup(plain_text(out_of_strings(text))).strip()
    raw = [piece for line in restored_lines(plain) for piece in apart_from_fence(line)]
    traces = read_stacks(raw)
    lines: list[Line] = []
    sections: dict[Slot, list[str]] = defaultdict(list)
    paths: list[PathMention] = []
    slot, fenced, latest_code = Slot.OTHERS, False, -2
    for number, line in enumerate(raw):
        if not line.strip():
            continue
        in_trace = number in traces.texts
        if FENCE.match(line):
            fenced = not fenced
            continue
        is_code = fenced or (number == latest_code + 1 and bool(_CONTINUED.match(line)))
        if not is_code and len(raw) > 1 and (opened := heading(line, is_first=number == 0)):
            slot, from_template = opened
            if from_template:
                continue
        sections[slot].append(line)
        if in_trace:
            line = traces.texts[number]
        elif not is_code:
            line = scripts_apart(line)
        if not in_trace or number in traces.errors:
            paths += paths_in(line)
        if "://" in line:
            line = _URL.sub(_documented_name, line)
        if SUFFIX.search(line):
            line = _PATH.sub(r"\1", line)  # The word "line" would match `iter_lines`.
        if number == 0 and _may_be_title(line) and (not in_trace or 0 in traces.errors):
            part = Part.TITLE
        elif in_trace:
            part = Part.ERROR if number in traces.errors else Part.TRACE
        elif _is_boilerplate(line, slot):
            continue
        elif prompt := _PROMPT.match(line):
            part, line = Part.CODE, line[prompt.end() :]
        elif is_code or _CODE.match(line) or _LOG.match(line):
            part, latest_code = Part.CODE, -2 if fenced else number
        else:
            part = Part.PROSE
        lines.append(Line(part, slot, plain_prose(line) if part <= Part.PROSE else line))
    if lines and lines[0].part is not Part.TITLE:
        lines = _stand_in_title(lines, traces.causes) + lines
    runs = groupby(lines, key=lambda line: line.part)
    return Issue(
        text="\n".join(raw),
        title=lines[0].text if lines and lines[0].part is Part.TITLE else "",
        lines=tuple(lines),
        sections={slot: "\n".join(section) for slot, section in sections.items()},
        code_blocks=tuple(
            "\n".join(line.text for line in run) for part, run in runs if part is Part.CODE
        ),
        tracebacks=tuple(traces.tracebacks),
        errors=tuple(dict.fromkeys(traces.errors.values())),
        paths=tuple(dict.fromkeys(paths)),
    )


def _stand_in_title(lines: list[Line], causes: set[str]) -> list[Line]:
    """Ranking leans on a title. A bare traceback has its error, and prose its first sentence."""
    lines = [line for line in lines if _WORD.search(line.text)]
    errors = [line for line in lines if line.part is Part.ERROR and line.text not in causes]
    prose = [line for line in lines if line.part is Part.PROSE]
    chosen = prose[:1] if lines[:1] == prose[:1] else errors[-1:] or prose[:1]
    return [
        Line(Part.TITLE, line.slot, line.text[:_LONGEST_TITLE].partition(". ")[0].strip())
        for line in chosen
    ]


def _may_be_title(line: str) -> bool:
    return len(line) <= _LONGEST_TITLE and bool(_WORD.search(line)) and not _LOG.match(line)


def _is_boilerplate(line: str, slot: Slot) -> bool:
    # Reporters often go on with their story under the last heading of a template.
    if slot is Slot.VERSION and len(line.split()) < _SENTENCE_WORDS and _SETTING.search(line):
        return "version" in line or not ("`" in line or _CODE.match(_PROMPT.sub("", line)))
    return bool(_BOILERPLATE.match(line))


def _documented_name(url: re.Match[str]) -> str:
    """A link says nothing in words, but one to API documentation names a symbol."""
    found = _DOCUMENTED.search(url[0][-300:])
    return f" {found[1] or found[2]} " if found else " "


def paths_in(line: str) -> list[PathMention]:
    if not SUFFIX.search(line):
        return []
    return [
        PathMention(re.sub(r"\\+", "/", path), int(number) if number else None)
        for path, number in _PATH.findall(unquote(line))
    ]
