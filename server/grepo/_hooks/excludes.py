"""Keeping what we add to a hooks folder in the working tree out of `git status`."""

import os
import re
from pathlib import Path

from grepo._files import replace
from grepo._hooks.files import missing_folders, remove_folders

# The number is how many of the file and its folder had to be made.
_BLOCK = re.compile(rb"\n# grepo hooks \((\d)\)\n(.*?)# end of grepo hooks\n", re.S)


def hide(common_dir: Path, paths: list[Path]) -> None:
    """`paths` are relative to a working tree's root."""
    file = _file(common_dir)
    text = file.read_bytes() if file.exists() else b""
    block = _BLOCK.search(text)
    made, lines = (int(block[1]), block[2]) if block else (missing_folders(file), b"")
    for path in paths:
        line = os.fsencode(re.sub(r"[][\\*? ]", r"\\\g<0>", f"/{path.as_posix()}"))
        line = line.replace(b"\n", b"?") + b"\n"
        if line not in lines.splitlines(keepends=True):
            lines += line
    if lines:
        new = b"\n# grepo hooks (%d)\n%s# end of grepo hooks\n" % (made, lines)
        file.parent.mkdir(exist_ok=True)
        replace(file, text.replace(block[0], new) if block else text + new)


def unhide(common_dir: Path) -> None:
    file = _file(common_dir)
    if file.exists() and (block := _BLOCK.search(text := file.read_bytes())):
        before, after = text[: block.start()], text[block.end() :]
        joint = b"\n" if after and before[-1:] not in b"\n" else b""
        if (made := int(block[1])) and not before + after:
            file.unlink()
            remove_folders(file.parent, made - 1)
        else:
            replace(file, before + joint + after)


def _file(common_dir: Path) -> Path:
    return Path(os.path.realpath(common_dir / "info/exclude"))
