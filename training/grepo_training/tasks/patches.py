"""Reading a unified diff, and applying it to text in memory."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from grepo_indexer.errors import InputError

_LINE_END = re.compile(r"\r\n?|\n")
_UNPADDED_LINE = re.compile(r"[^ \n]\n")
_PADDING = re.compile(r"(?<! ) ++(?=\n)")
# unidiff takes seconds to find the two paths in a long one of these.
_LONG_BINARY_NOTE = re.compile(r"^Binary file.{500,}", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Hunk:
    start: int  # How many lines of the old file come before it, by its header.
    lines: tuple[tuple[str, str], ...]  # A sign (" ", "-" or "+"), and the text with no line end.


@dataclass(frozen=True, slots=True)
class FilePatch:
    old_path: str | None  # None for a new file, or a copy.
    new_path: str | None  # None for a deleted file.
    hunks: tuple[Hunk, ...]

    def apply(self, text: str) -> str:
        """The file after the patch. Both texts have `\\n` line ends."""
        if self.new_path is None:
            return ""
        old = text.removesuffix("\n").split("\n") if text else []
        keys = [_key(line) for line in old]
        new: list[str] = []
        position = offset = 0
        for number, hunk in enumerate(self.hunks, 1):
            start = _locate(hunk, keys, near=hunk.start + offset, earliest=position)
            if start is None:
                raise InputError(
                    f"hunk {number} of the patch does not apply to {self.old_path}: "
                    "check the task's base commit"
                )
            new += old[position:start]
            position, offset = start, start - hunk.start
            for sign, line in hunk.lines:
                if sign != "-":
                    new.append(line if sign == "+" else old[position])
                position += sign != "+"
        return "".join(f"{line}\n" for line in new + old[position:])


def read_patch(text: str) -> list[FilePatch]:
    text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    if not _UNPADDED_LINE.search(text):  # As copied from a terminal: no path ends in those spaces.
        text = _PADDING.sub("", text)
    try:
        files = PatchSet(_LONG_BINARY_NOTE.sub("", text))
    except (UnidiffParseError, ValueError) as error:
        raise InputError(f"the patch is not a valid diff ({str(error).strip()[:80]})") from None
    if not files and text.strip():
        raise InputError("the patch is not a unified diff: make it with `git diff`")
    return [_file_patch(file) for file in files]


def _file_patch(file: PatchedFile) -> FilePatch:
    old, new = _unquote(file.source_file), _unquote(file.target_file)
    if all(path is None or path.startswith(side) for path, side in ((old, "a/"), (new, "b/"))):
        old, new = old and old[2:], new and new[2:]  # `git diff --no-prefix` has neither.
    if any(line.startswith("copy from ") for line in file.patch_info or ()):
        old = None
    hunks = (
        Hunk(
            # With no old lines, the header names the line before the hunk.
            start=hunk.source_start - bool(hunk.source_length),
            lines=tuple(
                (line.line_type, part)
                for line in hunk
                if line.is_context or line.is_added or line.is_removed
                # The indexer reads a lone CR as a line end, though git does not.
                for part in _LINE_END.split(line.value.rstrip("\r\n"))
            ),
        )
        for hunk in file
    )
    return FilePatch(old, new, tuple(hunks))


def _unquote(name: str) -> str | None:
    """Git writes `café.py` as `"caf\\303\\251.py"`."""
    if name == "/dev/null":
        return None
    if len(name) > 1 and name[0] == name[-1] == '"':
        try:
            octets = codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin-1")
        except UnicodeError:
            raise InputError(f"the patch has a badly quoted path, {name[:80]}") from None
        return os.fsdecode(octets)
    return name


def _key(line: str) -> bytes:
    """What is compared of a line. A patch stored as JSON may have lost the file's encoding."""
    return line.encode("ascii", errors="ignore").rstrip()


def _locate(hunk: Hunk, keys: Sequence[bytes], near: int, earliest: int) -> int | None:
    """The nearest place where the file has the hunk's old lines, as `git apply` finds it."""
    wanted = [_key(line) for sign, line in hunk.lines if sign != "+"]
    for start in _outward(near, earliest, len(keys) - len(wanted)):
        if all(keys[at] == key for at, key in enumerate(wanted, start)):
            return start
    return None


def _outward(middle: int, lowest: int, highest: int) -> Iterator[int]:
    """5, 6, 4, 7, 3 and so on, within the bounds."""
    middle = max(lowest, min(middle, highest))
    for distance in range(highest - lowest + 1):
        if middle + distance <= highest:
            yield middle + distance
        if distance and middle - distance >= lowest:
            yield middle - distance
