"""What `grepo localize --run` adds to a command, before any run for contrast.

    python benchmarks/running.py CHECKOUT "ENV/bin/pytest tests/test_io.py -k empty" ...

The checkout is indexed, and each command is run once, before it is timed. Last comes a loop of ten
million calls, beside one of a hundred thousand for its memory.
"""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import HEADINGS, row, seconds

_REPEATS = 3
_LOOP = """
import resource, sys
from counting import following

def count():
    number = 0
    for _ in range(int(sys.argv[1])):
        number = following(number)

count()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, file=open("peak", "w"))
"""


def compare(what: str, checkout: Path, command: str) -> None:
    observed = [sys.executable, "-m", "grepo", "localize", "--contrast", "0", "--run", command]

    def timed(words: list[str], check: bool) -> float:
        def run() -> None:
            subprocess.run(words, cwd=checkout, capture_output=True, check=check)

        run()
        return seconds([run] * _REPEATS)

    plain, ours = timed(shlex.split(command), False), timed(observed, True)
    row(what, ours, plain, "the command", f"{2 * plain + 2:.3g} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("commands", nargs="+")
    parser.add_argument("--python", default=sys.executable, help="for the loop")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(HEADINGS)
    for command in options.commands:
        compare(command, options.checkout, command)
    with TemporaryDirectory() as scratch:
        folder, peaks = Path(scratch), []
        os.environ["GREPO_INDEX_DIR"] = str(folder / ".index")
        (folder / "counting.py").write_text("def following(number):\n    return number + 1\n")
        (folder / "loop.py").write_text(_LOOP)
        for calls in (100_000, 10_000_000):
            compare(f"{calls:,} calls", folder, shlex.join([options.python, "loop.py", str(calls)]))
            peaks.append(int((folder / "peak").read_text()))
        row("Their peak memory", peaks[1], peaks[0], "100,000 calls", unit="MB")


if __name__ == "__main__":
    main()
