"""The shell code that is installed.

A hook needs one command, which is the same on every machine. It starts the repository's own
runner, so in a hook that is shared or committed it does nothing for those who have none.
"""

import os
from pathlib import Path
from shlex import join, quote

from grepo.background.tasks import WORKER
from grepo_indexer.git.repository import Repository
from grepo_indexer.storage.files import replace_file

HOME = "grepo-hooks"  # In git's common directory.
RUNNER = f"{HOME}/run"
# Lefthook hangs up on a command as soon as that has returned.
_START = (
    f'(trap "" HUP; sh "$(git rev-parse --git-common-dir)/{RUNNER}"%s &)'
    " </dev/null >/dev/null 2>&1 || true"
)
EVENTS = ("post-commit", "post-merge", "post-checkout", "post-rewrite")
START = _START % ""
# An event has room for one file, and `git lfs install` fails unless it gets the first three above.
# This one comes with the same commands, but before they are done, so the runner is told whom to
# wait for. `reference-transaction` would slow a fetch, which runs it twice for each ref.
FILE = "post-index-change"
FILE_LINE = _START % ' "$PPID"'

SIGNATURE = b"# Added by `grepo hooks install`.\n"
# This tells a hook that we made from an empty one of the user's.
_NOTHING_ELSE = b"# `grepo hooks uninstall` deletes this file, unless you add to it.\n"
_FIRST_LINE = b"#!/bin/sh\n"
NEW_FILE = _FIRST_LINE + f"{FILE_LINE} ".encode() + SIGNATURE + _NOTHING_ELSE

_RUNNER = """\
# Format 2. The hooks of `grepo hooks install` start this, already in the background.
trap '' HUP INT
{settings}
[ -x {python} ] || exit 0
# One process waits for the git command, which may have an editor open or many commits to make.
if [ -n "$1" ]; then
    ln -s $$ "${{0%/*}}/after-$1" || exit 0
    while [ -f "$0" ] && kill -0 "$1"; do sleep 1; done
    rm -f "${{0%/*}}/after-$1"
fi
# A link names the one process that waits to index this worktree. It will see our change too.
waiting="${{0%/*}}/waiting-$(pwd -P | cksum | tr -c 0-9 -)"
if ! ln -s $$ "$waiting"; then
    kill -0 "$(readlink "$waiting")" && [ -z "$(find "$waiting" -mmin +10)" ] && exit 0
    rm -f "$waiting"
    ln -s $$ "$waiting" || exit 0
fi
sleep 1 # A rebase makes many commits in that time.
[ -f "$0" ] && exec {worker} . hook "$waiting"
"""


def runner() -> bytes:
    """Editors and git clients seldom have the shell's variables, so the index's is written in."""
    settings = ""
    if chosen := os.environ.get("GREPO_INDEX_DIR"):
        folder = quote(os.path.abspath(os.path.expanduser(chosen)))
        settings = f'[ -n "$GREPO_INDEX_DIR" ] || export GREPO_INDEX_DIR={folder}'
    text = _RUNNER.format(settings=settings, python=quote(WORKER[0]), worker=join(WORKER))
    return os.fsencode(text)


def text_of(hook: Path) -> bytes:
    """Nothing for what is missing, closed to us, or no file."""
    return hook.read_bytes() if os.path.isfile(hook) and os.access(hook, os.R_OK) else b""


def remove_from(hook: Path) -> bool:
    """Takes out the lines that we wrote, and the file if it was ours. False if there are none."""
    text = text_of(hook)
    if hook.is_symlink() or SIGNATURE not in text:
        return False
    lines = text.splitlines(keepends=True)
    rest = b"".join(line for line in lines if not line.endswith((SIGNATURE, _NOTHING_ELSE)))
    if rest == _FIRST_LINE and _NOTHING_ELSE in text:
        hook.unlink()
    else:
        replace_file(hook, rest)
    return True


def hooks_folder(repository: Repository) -> Path:
    """A relative `core.hooksPath` names another folder in each worktree."""
    name = os.fsdecode(repository.git("rev-parse", "--git-path", "hooks")[:-1])
    return Path(os.path.realpath(repository.root / name))
