"""A file past a limit is skipped, and text is never more than text."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_indexer.languages.python import LANGUAGE
from grepo_model.pipeline import Pipeline
from grepo_model.request import MAX_ISSUE_CHARACTERS, Request

READ = "def read_header(text):\n    return text\n"
COMMENT = "# " + "x" * 57 + "\n"


def nested(depth):
    return "".join(" " * level + "if a:\n" for level in range(depth)) + " " * depth + '"a"\n'


@pytest.fixture
def index_of(make_repo):
    return lambda files: closing(Index(make_repo({"io.py": READ} | files).path))


PAST = {
    "deep.py": nested(351).replace("\n", "\r").encode(),
    "comments.py": (READ + COMMENT * 5000).encode(),
    "operators.py": b"x = " + b"- " * 10_001,
    "name.py": b"class %b: pass" % (b"A" * 1001),
    "table.py": b"x = [%b]" % (b"1," * 2_000_000),
}
REASONS = {
    "deep.py": "more than 350 levels of indentation",
    "comments.py": "thousands of comment lines in a row",
    "operators.py": "more than 10,000 operators in a row",
    "name.py": "a class name of more than 1,000 bytes",
    "table.py": "dense data, with more than 1,000,000 words and marks",
}


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_files_past_a_limit_are_listed_and_the_rest_is_read(index_of, at):
    with index_of(PAST) as index:
        snapshot = index.snapshot(at)
    assert (list(snapshot.paths), snapshot.skipped) == (["io.py"], REASONS)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on memory.")
def test_input_larger_than_memory_is_refused_or_listed(make_repo):
    def capped(*arguments):
        caps = 'ulimit -d 1000000 && ulimit -t 60 && OPENBLAS_NUM_THREADS=1 exec "$@"'
        command = ["sh", "-c", caps, "sh", sys.executable, "-P", "-m", "grepo", *arguments]
        return subprocess.run(command, cwd=repo.path, capture_output=True, text=True)

    repo = make_repo({"io.py": READ} | PAST)
    with (repo.path / "huge.py").open("wb") as file:
        file.truncate(4 << 30)  # A hole, which takes no room.

    refused = capped("localize", "--file", "huge.py")
    answered = capped("localize", "`read_header` fails")
    status = json.loads(capped("status", "--json").stdout)
    (repo.path / "huge.py").unlink()

    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert answered.stdout.startswith("1. io.py:")
    assert status["skipped"] == REASONS | {"huge.py": "larger than 4 MiB"}


@pytest.mark.parametrize(
    "source",
    [
        nested(350),
        READ + COMMENT * 4000,
        (READ + COMMENT * 100) * 500,
        "x = [" + "-1, " * 20_000,
        "    def read_header(self, text):\n        return self.parse_header(text)\n\n" * 50_000,
    ],
    ids=["deep", "comments", "scattered comments", "table", "3.6 MB of code"],
)
def test_files_within_the_limits_are_not(source):
    assert LANGUAGE.why_skipped(source.encode()) is None


def test_an_issue_as_long_as_the_limit_is_answered(index_of):
    log = "".join(f"2024-05-01 12:00:03 INFO {'.' * 200} job{n}\n" for n in range(5000))
    issue = f"`read_header` fails\n{log}"[:MAX_ISSUE_CHARACTERS]
    with index_of({"other.py": "def other(): pass"}) as index:
        assert Pipeline(index).localize(Request(issue)).results[0].name == "read_header"


def test_operators_and_options_in_an_issue_or_a_name_are_text(index_of, tmp_path):
    victim = tmp_path / "written"
    issue = (
        f"--output={victim} `read_header` fails\n"
        f"worked in 1.0 --output={victim}\nNOT \"read* OR (NEAR ' ; DROP TABLE parsed; -- %s {{0}}"
    )
    with index_of({"--all.py": READ, ":(glob)[a].py": READ}) as index:
        results = Pipeline(index).localize(Request(issue, at="HEAD")).results
    assert {result.path for result in results} == {"io.py", "--all.py", ":(glob)[a].py"}
    assert not victim.exists()
