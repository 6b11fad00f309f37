"""Panics, backtraces, and the places in the compiler's errors."""

import re
from collections.abc import Container

from grepo_indexer.languages.common.stacks import LineStacks
from grepo_indexer.languages.rust import BY_SYMBOL, IN_CHECKOUT, LANGUAGE
from grepo_indexer.languages.stacks import FENCE, Fit, Frame, Stacks

_LONGEST_LINE = 1000
_LONGEST_MESSAGE = 12  # Lines.
_PLACE = r"(?P<path>(?:\w:)?[^:']+?\.rs):(?P<line>\d{1,7})(?::\d++)?"
# "thread 'main' (4021) panicked at src/io.rs:41:9:", with the message on the next line
_PANIC = re.compile(rf"panicked at {_PLACE}:?(?P<message>.*)")
# Before Rust 1.73: "panicked at 'no header', src/io.rs:41:9", perhaps over several lines
_OLD_PANIC, _OLD_END = "panicked at '", re.compile(rf"', {_PLACE}")
_AT = re.compile(rf"\s*+at {_PLACE}\s*+$")
_ARROW = re.compile(rf"\s*+--> {_PLACE}\s*+$")
_COMPILER_ERROR = re.compile(r"\s*+error(?:\[E\d++\])?: ")
# "  4: kit::io::Reader::read", "  4:   0x55d5c6a1 - <kit::io::Reader as core::ops::Drop>::drop"
_NUMBERED = re.compile(r"\s*+(?P<number>\d{1,4}: )?\s*+(?:0x\w++ - )?(?P<symbol>[\w<].*)")
_FILLER = re.compile(
    r"\s*+(?:[sS]tack backtrace:|note: (?:[rR]un with `?RUST_BACKTRACE|Some details are omitted)"
    r"|\d++: ++(?:0x\w++ - )?(?:<unknown>|\w++)\s*+$|at \S++\s*+$|⋮ \d++ frames? hidden)"
)
# "::h4f1c0e9a7b3d2c58", "::{{closure}}", "::{closure#0}", "[9c0f3a1b]", and the "->" of a type
_NOT_WRITTEN = re.compile(r"::h[0-9a-f]{16}$|::\{[^:]*\}|(?<=\w)\[[0-9a-f]++\]|->")
_ARGUMENTS = re.compile(r"(?:(?<=\w)|::)<(?!impl )[^<>]*+>")
_DEEPEST_ARGUMENTS = 12
# "<&kit::Reader as Read>::read", "kit::io::<impl Read for kit::Reader>::read", "<kit::Reader>::new"
_QUALIFIED = re.compile(
    r"(?:(?P<module>[\w:]+)::<impl (?:\S++ for )?|<)(?:&|mut |dyn )*+(?P<type>[\w:]*+)[^<>]*+>"
    r"(?P<rest>(?:::\w++)++)"
)
_PATH = re.compile(r"\w++(?:::\w++)*+")
_ROOTS = ("lib.rs", "main.rs", "build.rs")


class Panics(LineStacks):
    sign = re.compile(r"panicked at |\.rs:\d|\d: ++(?:0x\w++ - )?<?[a-z_]\w*+::")
    opening = re.compile(r"thread '|stack backtrace:|(?<=\s)(?:\d++: ++\S+::|at \S+\.rs:|--> )")

    def may_be_in(self, text: str) -> bool:
        return (".rs:" in text or "::" in text) and super().may_be_in(text)

    def is_error(self, line: str) -> bool:
        return "panicked at " in line

    def is_filler(self, line: str) -> bool:
        return bool(_FILLER.match(line))

    def frame(self, lines: list[str], number: int) -> Frame | None:
        """Of a backtrace. Without debug information, the function's path tells its likely file."""
        if place := _AT.match(lines[number]):
            return _placed(place, _function(lines[number - 1])[1] if number else None)
        module, name = _function(lines[number])
        if not module or not lines[number].lstrip()[0].isdigit() or self.is_lead(lines, number):
            return None
        return Frame(f"{module[0]}{BY_SYMBOL}{'/'.join(module[1:]) or 'lib'}.rs", None, name)

    def is_lead(self, lines: list[str], number: int) -> bool:
        below = "".join(lines[number + 1 : number + 2])
        return bool(_AT.match(below) and _function(lines[number])[1])

    def words(self, frame: Frame) -> str:
        if _is_runtime(frame.path):
            return ""
        stem = LANGUAGE.module_of(frame.path).rpartition("/")[2]
        return f"{'' if frame.path.endswith(_ROOTS) else stem} {frame.function or ''}"

    def read(self, lines: list[str], found: Stacks) -> None:
        if not self.may_be_in("\n".join(lines)):
            return
        lines = [line[:_LONGEST_LINE] for line in lines]
        panic: Frame | None = None
        frames: list[Frame] = []
        for number, line in enumerate(lines):
            if self.is_error(line):
                found.tracebacks += _joined(panic, frames)
                panic, frames = _read_panic(lines, number, found), []
            elif frame := self.frame(lines, number):
                frames.append(frame)
                found.texts[number] = self.words(frame)
            elif self.is_lead(lines, number) or ((panic or frames) and self.is_filler(line)):
                found.texts[number] = ""
            elif place := _ARROW.match(line):
                if number and _COMPILER_ERROR.match(error := lines[number - 1]):
                    found.texts[number - 1] = found.errors[number - 1] = error.strip()
                    found.texts[number] = self.words(frame := _placed(place, None))
                    found.tracebacks.append((frame,))
            elif (frames and line.strip()) or FENCE.match(line):
                found.tracebacks += _joined(panic, frames)
                panic, frames = None, []
        found.tracebacks += _joined(panic, frames)

    def fit(self, theirs: str, ours: str, shared: int, files: Container[str]) -> Fit | None:
        """Every crate has a `src/lib.rs`. Whose an installed one is, `installed_from` tells."""
        if LANGUAGE.standard_path(theirs):
            return None
        their_crate, _, inside = f"/{theirs}".rpartition("/src/")
        our_crate, _, our_inside = f"/{ours}".rpartition("/src/")
        if inside != our_inside and shared <= ours.count("/"):
            return None if their_crate else Fit.DOUBTFUL
        if LANGUAGE.installed_path(theirs) and (IN_CHECKOUT not in theirs or not our_crate):
            return Fit.SURE
        if their_crate and our_crate:
            is_same = their_crate.rpartition("/")[2] == our_crate.rpartition("/")[2]
            return Fit.SURE if is_same else Fit.LIKELY
        return Fit.LIKELY if inside in _ROOTS else Fit.SURE


def _placed(place: re.Match[str], function: str | None) -> Frame:
    path = re.sub(r"[\\/]+", "/", place["path"].strip()).removeprefix("./")
    return Frame(path, int(place["line"]), function)


def _function(line: str) -> tuple[list[str], str | None]:
    """The crate and modules that a backtrace's line names, and the name with its type's."""
    numbered = _NUMBERED.match(line)
    if not numbered or not (numbered["number"] or "::" in line):
        return [], None
    symbol = _NOT_WRITTEN.sub("", numbered["symbol"].rstrip())
    for _ in range(_DEEPEST_ARGUMENTS if "<" in symbol else 0):
        symbol = _ARGUMENTS.sub("", symbol)
    if found := _QUALIFIED.fullmatch(symbol):
        owner = found["type"].rpartition(":")[2]
        symbol = f"{found['module']}::{owner}" if found["module"] else found["type"]
        symbol = (symbol.rstrip(":") + found["rest"]).lstrip(":")
    if not _PATH.fullmatch(symbol):
        return [], None
    parts = symbol.split("::")
    first = next((at for at, part in enumerate(parts) if part[0].isupper()), len(parts) - 1)
    return parts[:first], ".".join(parts[first:])


def _read_panic(lines: list[str], number: int, found: Stacks) -> Frame | None:
    """Its message is the error. The thread's name and the place say nothing in words."""
    line, below = lines[number], "".join(lines[number + 1 : number + 2])
    if _OLD_PANIC not in line:
        if place := _PANIC.search(line):
            found.texts[number] = ""
            at, message = (
                (number, place["message"]) if place["message"].strip() else (number + 1, below)
            )
            if message.strip() and not FENCE.match(message) and not _FILLER.match(message):
                found.texts[at] = found.errors[at] = message.strip()
        return place and _placed(place, None)
    message = [line.partition(_OLD_PANIC)[2], *lines[number + 1 : number + _LONGEST_MESSAGE]]
    for at, text in enumerate(message):
        if place := _OLD_END.match(text, max(text.rfind("', "), 0)):
            found.texts |= dict(enumerate([*message[:at], text[: place.start()]], number))
            found.errors[number] = found.texts[number].strip()
            return _placed(place, None)
        if "panicked at " in text or FENCE.match(text):
            break
    found.texts[number] = found.errors[number] = message[0].rstrip("' ")
    return None


def _is_runtime(path: str) -> bool:
    crate = (LANGUAGE.installed_path(path) or "").partition("/")[0]
    return crate == "backtrace" or bool(LANGUAGE.standard_path(path))


def _joined(panic: Frame | None, frames: list[Frame]) -> list[tuple[Frame, ...]]:
    """A panic's place is its backtrace's innermost, once the frames that print it are gone."""
    frames = frames[
        next((at for at, it in enumerate(frames) if not _is_runtime(it.path)), len(frames)) :
    ]
    if panic and not (frames and _is_runtime(panic.path)):
        name = panic.path.rpartition("/")[2]
        if frames and frames[0].line is None and frames[0].path.endswith(f"/{name}"):
            frames = [Frame(panic.path, panic.line, frames[0].function), *frames[1:]]
        elif not any(it.line == panic.line and it.path.endswith(name) for it in frames):
            frames = [panic, *frames]
    return [tuple(frames[::-1])] if frames else []
