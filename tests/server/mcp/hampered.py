"""`grepo` with a parser that misbehaves.

It prints, and starts a program that prints. While the repository that is named last on the command
line has a file `slow`, it also crawls once it has done the few files that any answer needs.
"""

import atexit
import subprocess
import sys
import time
from pathlib import Path

from grepo.cli import main
from grepo_indexer.storage import parsing
from grepo_indexer.storage.deadline import LEAST_FILES

parse_all = parsing.parse_all


def hampered_parse_all(sources, count, jobs):
    print("a stray print")
    subprocess.run(["git", "--version"], check=True)
    atexit.register(print, "a last word")
    for number, parsed in enumerate(parse_all(sources, count, 1)):
        if number > LEAST_FILES and Path(sys.argv[-1], "slow").exists():
            time.sleep(0.3)
        yield parsed


parsing.parse_all = hampered_parse_all
main()
