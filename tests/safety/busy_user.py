"""`busy_user.py REPO NAME ROUNDS BASE` saves, commits, indexes and queries, in a seeded order.

It checks that each query sees its last save, and prints the ranking at the commit BASE.
"""

import fcntl
import random
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from grepo import Localizer
from grepo.operations.update import update
from grepo_indexer.index import Index
from grepo_indexer.progress import silent

path, name, rounds, base = sys.argv[1:]
root, chance = Path(path), random.Random(name)


def save():
    (root / f"{name}.new").write_text(f"def {function}(count):\n    return part3(count)\n")
    (root / f"{name}.new").replace(root / f"{name}.py")


def commit():
    with open(root.parent / f"{root.name}.turn", "w") as turn:  # Git refuses two at once.
        fcntl.flock(turn, fcntl.LOCK_EX)
        for words in (["add"], ["commit", "-q", "-m", f"Edit {name}"]):
            subprocess.run(["git", *words, f"{name}.py"], cwd=root, check=True)


def build():
    with closing(Index(root, jobs=1)) as index:
        update(index, history=None, precise=False, progress=silent)
        index.prune()
        assert index.take_notes() == []


def query():
    answer = localizer.localize(f"`{function}` gives a wrong count")
    assert (answer.results[0].name, list(answer.notes)) == (function, [])


with Localizer(root) as localizer:
    print(flush=True)
    sys.stdin.read()  # All start together, on an index that does not exist yet.
    for turn in range(int(rounds)):
        function = f"{name}_version{turn}"
        save()
        for action in chance.sample([commit, build, query], 3):
            action()
    build()
    print(repr(localizer.localize("part77 gives a wrong count", 3, base)))
