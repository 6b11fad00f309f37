"""A build that is killed keeps what it had stored, and the next one does only the rest."""

import os
import random
import signal
import subprocess

import pytest

PER_WRITE = 200  # Files or commits.


@pytest.fixture(scope="module")
def build(long_repo, script):
    """Runs `doomed_build.py`. Returns its exit status and its steps."""

    def run(folder, unit, limit, jobs=1):
        command = script("doomed_build.py", long_repo.path, jobs, unit, limit)
        environment = os.environ | {"GREPO_INDEX_DIR": str(folder)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.stderr == ""
        return done.returncode, [line.split("\t") for line in done.stdout.splitlines()]

    return run


@pytest.fixture(scope="module")
def steps(build, tmp_path_factory):
    """Those of a whole build."""
    status, steps = build(tmp_path_factory.mktemp("whole"), "step", 0)
    assert status == 0
    return steps


@pytest.fixture
def killed(build, rows_in, clean, tmp_path):
    """Runs a build to its death, and checks what it leaves. Returns how it died."""

    def kill(*doom):
        before = rows_in(tmp_path)
        status, steps = build(tmp_path, *doom)
        after = rows_in(tmp_path)
        done = {stage: int(count) for stage, count, *_ in steps if stage != "SQL"}
        stages = ["Parsing", "Reading history"]
        for stage, old, new, whole in zip(stages, before, after, clean, strict=True):
            assert old <= new <= whole
            assert new == whole or len(new) % PER_WRITE == 0
            assert len(new - old) >= done.get(stage, 0) - PER_WRITE
        return signal.Signals(-status) if status else None

    return kill


@pytest.fixture
def assert_resumes(long_repo, finish, rows_in, clean, tmp_path):
    def check():
        left = rows_in(tmp_path)
        rest = len(clean.parsed - left.parsed), len(clean.commits - left.commits)
        assert finish(long_repo.path, tmp_path) == rest
        assert rows_in(tmp_path) == clean

    return check


@pytest.mark.parametrize("seed", range(10))
def test_a_kill_at_a_random_step(steps, killed, assert_resumes, seed):
    """Each seed draws from its own tenth of the build."""
    step = int((seed + random.Random(seed).random()) / 10 * len(steps)) + 1
    assert killed("step", step) == signal.SIGKILL
    assert_resumes()


@pytest.mark.parametrize("statement", ["CREATE", "COMMIT"])
def test_a_kill_while_the_tables_are_made(steps, killed, assert_resumes, statement):
    assert killed("step", steps.index(["SQL", statement]) + 2) == signal.SIGKILL
    assert_resumes()


@pytest.mark.parametrize("seed", range(5))
def test_a_kill_in_the_middle_of_a_write(killed, assert_resumes, seed):
    byte = int(8_000 * 3 ** (seed + random.Random(seed).random()))
    assert killed("byte", byte) == signal.SIGXFSZ
    assert_resumes()


def test_a_parallel_build_that_is_killed_again_and_again_gets_done(steps, killed, assert_resumes):
    chance, kills = random.Random(0), 0
    while killed("step", chance.randrange(len(steps) // 5, len(steps) // 2), 2):
        kills += 1
        assert kills < 20
    assert kills >= 2
    assert_resumes()
