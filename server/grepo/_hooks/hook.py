"""Adding our line to one hook, and taking it out again.

A shell script gets it right under its `#!`, and so keeps its path and cannot exit before it. Any
other hook moves to a folder beside its own, where it has the same name, the same depth, and links
to the same neighbours: hooks find their work through all three.
"""

import os
import re
from pathlib import Path

from grepo._files import replace
from grepo._hooks import scripts
from grepo_indexer.errors import InputError

NAMES = ("post-commit", "post-merge", "post-checkout", "post-rewrite")
# #!/bin/sh -e    #!/usr/bin/env bash
_SHELL = re.compile(rb"#! ?\S*/(?:env +(?:-S +)?)?(?:ba|da|k|z)?sh(?: [^\r\n]*)?\n")
# Only its start is shell:    '''exec' /long/path/python "$0" "$@"
_POLYGLOT = re.compile(rb"exec\b.*\s\"?\$\{?0\b")


def aside_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.before-grepo")


def must_move(hook: Path) -> bool:
    if not os.path.lexists(hook):
        return False
    if hook.is_symlink() or not hook.is_file():
        return True
    text = hook.read_bytes()
    return scripts.SIGNATURE not in text and not (
        os.access(hook, os.X_OK)
        and hook.stat().st_nlink == 1
        and _SHELL.match(text)
        and not _POLYGLOT.search(text)
    )


def check(hook: Path) -> None:
    """Refuses to put a second hook where the first was moved."""
    moved = aside_of(hook.parent) / hook.name
    if must_move(hook) and os.path.lexists(moved) and not _is_neighbour(moved, hook.parent):
        raise InputError(
            f"{hook} was replaced after its predecessor was moved to {moved}: "
            "delete the one that you no longer want, and run this again"
        )


def add(hook: Path) -> None:
    aside = aside_of(hook.parent)
    if must_move(hook):
        aside.mkdir(exist_ok=True)
        hook.rename(aside / hook.name)
    if os.path.lexists(hook):
        text = hook.read_bytes()
        if scripts.SIGNATURE not in text:
            first, rest = text.split(b"\n", 1)
            replace(hook, first + b"\n" + scripts.LINE + rest)
    elif os.path.lexists(aside / hook.name):
        replace(hook, scripts.wrapper(hook.name, aside.name), 0o755)
    else:
        replace(hook, scripts.NEW_HOOK, 0o755)


def remove(hook: Path) -> Path | None:
    """Returns where the user's hook stays, if another has taken its place meanwhile."""
    moved = aside_of(hook.parent) / hook.name
    if hook.is_file() and not hook.is_symlink():
        text = hook.read_bytes()
        if text in (scripts.NEW_HOOK, scripts.wrapper(hook.name, moved.parent.name)):
            hook.unlink()
        elif scripts.SIGNATURE in text:
            lines = text.splitlines(keepends=True)
            ours = (scripts.SIGNATURE, scripts.NOTHING_ELSE)
            replace(hook, b"".join(line for line in lines if not line.endswith(ours)))
    if not os.path.lexists(moved):
        return None
    if os.path.lexists(hook):
        return moved
    hook.parent.mkdir(exist_ok=True)
    moved.rename(hook)
    return None


def link_neighbours(folder: Path) -> None:
    """Other hooks too, since one is often a link to another. Undo it before adding or removing."""
    aside = aside_of(folder)
    if aside.is_dir():
        for name in set(os.listdir(folder)) - {*os.listdir(aside), ".gitignore"}:
            (aside / name).symlink_to(Path("..", folder.name, name))


def unlink_neighbours(folder: Path) -> None:
    aside = aside_of(folder)
    if aside.is_dir():
        for link in aside.iterdir():
            if _is_neighbour(link, folder):
                link.unlink()


def _is_neighbour(link: Path, folder: Path) -> bool:
    return link.is_symlink() and link.readlink() == Path("..", folder.name, link.name)
