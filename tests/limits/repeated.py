"""Feeds one reader long repetitions, each under a cap on CPU time and memory.

The sizes are such that linear work takes a fraction of the cap, and quadratic work exceeds it.
The last line printed is the input that was being read.
"""

import random
import resource
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from grepo_indexer.errors import InputError

CPU_SECONDS = 4
MEMORY_BYTES = 2 << 30
FRAME = 'File "a.py", line 1, in f '
HEADER = "--- a/a.py\n+++ b/a.py\n"


def repetitions(pieces, size, mixtures):
    """Each piece, and then seeded mixtures. The text before a `|` comes just once."""
    seeded = random.Random(0)
    units = [piece.rpartition("|")[2] for piece in pieces]
    for piece in [*pieces, *("".join(seeded.sample(units, 3)) for _ in range(mixtures))]:
        start, _, unit = piece.rpartition("|")
        yield repr(piece[-200:]), start + unit * (size // len(unit)) + "x"


def issues():
    from grepo_model.issue.reader import read_issue
    from grepo_model.request import Request

    pieces = [
        *("a", "A", "1", "a| ", "-", "`", "\\", "[", "{{", "> ", "<!--", "<img ", "![", "&lt;"),
        *("{code:", "\x1b]", "\u0301\u0316", "a.", "Aa", "a.py", "a.py:1", "File ", "Error"),
        *("https://a.b/", ">   a\n", "### Versions\n a| ", "    def f():\n", f"1 {FRAME}\n"),
        *(f"{FRAME}|{unit}" for unit in (" ", "^", "~", "Aa", "a.", "-", "1", FRAME, "│ a │\n")),
        *(f"{FRAME}|{unit}" for unit in ("_____ ", "    def f( >   ", "FAILED ", "a.py:1: E   ")),
        *(f"╭─ Traceback (most recent call last) |{unit}" for unit in ("│ ", "❱ 1 ", " ╭──")),
        *("a.py|\n E   a\n", f"{FRAME}|\n"),
        *(f'"\\n {FRAME}|{unit}' for unit in ('\\"', "'", "\\", "\\n  ")),
        *(f'"frames": [|{unit}' for unit in ('{"a":', '{"a":"', "{'a':\"", "[", "[ ", '{"a": x')),
        *('{"frames": [|{"file": "a.py", "line": 1},', '{"frames": [| >', "{}", '"a"\n', "[1]"),
        *('File ""a"",|,"', 'File ""a"",|,""a', 'a|,"\n', 'File "a\n', 'File "a\n", line 1, in\n'),
        *('File "a\n", line 1, in f|\na', "a.py:1:\n", "a/a\n", "a.py in a\n", "a.py| \n"),
        *("a.py:1: in f ", "a.py [Line|a in ", "a.py:1)|  a (", "a.py File '|a", "a.py:1:|└──  a "),
        *("a.py in a at line 1\n|Aa", "a.py in a at line 1\n|Aa\n", "a.py |coro=<a() running at "),
        *("a" * 100_000 + "\n|a.py:1:", "a\n|a.py:1: in f "),
        *("a.py\n### Exception 1|\n", "a.py:1:a\n|Aa", "a.py:1| ", 'File "|__pycache__/a.'),
    ]
    return lambda text: read_issue(Request(text).issue), repetitions(pieces, 100_000, mixtures=12)


def stacks():
    from grepo_model.issue.reader import read_issue

    signs = (
        "\tat a.B.c(B.java:1)\n    at f (/a.js:1:1)\nmain.f()\n\t/a.go:1 +0x1\n"
        "thread 'a' panicked at a.rs:1:1:\n#0  0x1 in f () at a.c:1\na.rb:1:in `f'\n"
    )
    units = [
        *("at a.", "at (", "a@", "a/", "a::", "<a as ", "(", "#1 ", "a.c:1: ", "  1: a\n", "a$"),
        *("Caused by: a.", "webpack://", "goroutine 1 [", "a.rb:1:in ", " ", "a.js:1:1 ", "fn a "),
    ]
    pieces = [f"{signs}|{unit}" for unit in (*units, signs)]
    return read_issue, repetitions(pieces, 100_000, mixtures=4)


def logs():
    from grepo_model.issue.failures import reported_failures

    failures, summary = "=== FAILURES ===\n", "=== short test summary info ===\n"
    captured = "___ test_a ___\nE   a\na.py:1: A\n--- Captured stdout call ---\n"
    starts, ends = "=== test session starts ===\n", "1 failed in 1s\n"
    case = "<testsuite><testcase name='" + "a." * 50_000 + "'>"
    pieces = [
        *(f"FAIL a.py |{unit}" for unit in ("=", "_", "___ a ", "=== a ", " ", "FAILED ", "[gw1")),
        *(f"{failures}|{unit}" for unit in ("a.py:1: a\n", "a:1", "1 a, ", "_ ", ".", captured)),
        *(f"{summary}FAILED a.py|{unit}" for unit in ("::a", "::a[", "::a[] - ", " - ", " ", "@")),
        *(f"{summary}SUBFAILED[|{unit}" for unit in ("] ", ") a", "] a.py:")),
        *(f"{failures}___ a ___\n|{unit}" for unit in ("E\n", '  File "a.py", line 1, in a\n')),
        *(f"|{captured}{starts}{rest}" for rest in ("", ends, f"{summary}FAILED a.py::test_a\n")),
        *("FAILED a.py::a\n", "a FAILED a.py::a\nb FAILED a.py::a\n", "a.py::a| FAILED", "a.py::"),
        *("FAIL: a (a)\n" + "-" * 70 + "\n", "a.py\nFAIL: a (|a.", "a.py FAIL\n|a (a) failed:\n\n"),
        *("<testsuite>", "</testsuite><testsuite>|<?", "<?xml |<testsuite ", "</testsuite>| "),
    ]
    texts = {
        **dict(repetitions(pieces, 300_000, mixtures=12)),
        "lines and their summary": failures
        + "a.py:1: a\n" * 15_000
        + summary
        + "FAILED a.py::a - b\n" * 15_000,
        "runs that never end": (captured + starts) * 5_000
        + summary
        + "FAILED a.py::test_a\n" * 5_000,
        "a long case": f"{case}<system-out>{'a ' * 50_000}</system-out>"
        + "<error>a.py</error>" * 10_000
        + "</testcase></testsuite>",
        "deep suites": "<testsuite><error/>" * 15_000 + "</testsuite>" * 15_000,
        "open comments": "<!--" * 100_000 + "\n<testsuite></testsuite>",
    }
    return reported_failures, texts.items()


def answers():
    from grepo import Localizer

    folder = tempfile.mkdtemp()
    Path(folder, "a.py").write_text('def f():\n    raise OSError("no such cart here")\n')
    pieces = [
        *("`a b", '"a b', " 'a b", "Error: no such |cart ", "Error: |<", "Error: no such cart |/"),
        *("a/", "a.ts", "https://a.b/", "/blob/", f"{FRAME}\n", 'File "|/lib/', "|site-packages/"),
    ]
    return Localizer(folder).localize, repetitions(pieces, 100_000, mixtures=3)


def patches():
    from grepo_training.tasks.patches import read_patch

    pieces = [
        *("a", "--- | ", "diff --git |a ", "diff --git |a/ b/", 'diff --git "a/|" "b/', HEADER),
        *("Binary files |a and ", "diff --git a/a b/a\n", f"{HEADER}@@ -|1"),
        *(f"{HEADER}|@@ -1 +1 @@\n-a\n+b\n", f"{HEADER}@@ -1 +1 @@\n-a\n+|\r"),
    ]
    return read_patch, repetitions(pieces, 100_000, mixtures=8)


def sources():
    from grepo_indexer.languages.python.outline import outline
    from grepo_indexer.languages.python.parsing.extract import parse

    pieces = [
        *("(", "-", "lambda:", "\\\n", "x\n|# a\n", '"""', '"a" ', "@a\n", "a = ", "a|.b", "\0"),
        *("@a(|\n", "=======\n", "def f():pass\n", "class |A", "$"),
        *("if a:\n  (|a +\n", "if a:\n  (a +| ", "if a:\n  (a +\n|\n", "if a:\n|  (a +\na)\n"),
    ]
    texts = {
        **dict(repetitions(pieces, 100_000, mixtures=3)),
        "blank lines in a decorator": "@a(" + "\n" * 100_000 + ")\ndef f(): pass",
        "dedents in brackets": "if a:\n  (" + "a +\n" * 5_000 + "a)",
        "many variables": "".join(f"a{n},b{n}=1\n" for n in range(15_000)),
        "deep blocks": "".join(" " * n + "if a:\n" for n in range(600)) + " " * 600 + '"a"',
    }
    return lambda text: (parse(text.encode()), outline(text.encode())), texts.items()


def other_sources():
    from grepo_indexer.languages import language_for

    def read(text):
        for suffix in (".c", ".cpp", ".go", ".java", ".rb", ".rs", ".tsx", ".vue"):
            language_for(suffix).parse(text.encode())

    pieces = ("{\n", "a|.b()\n", "/* a */\n", "class A {\n", "a::\n", "<script>\n")
    return read, repetitions(pieces, 20_000, mixtures=0)


if __name__ == "__main__":
    read, inputs = globals()[sys.argv[1]]()
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    for name, text in inputs:
        print(ascii(name), flush=True)
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)  # Ends the process, even inside C.
        with suppress(InputError):
            read(text)
    print("done")
