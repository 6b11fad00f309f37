"""The run that an agent made in its own shell. The server only reads it."""

import builtins
import os
import shlex
import sys
import time
from dataclasses import replace
from pathlib import Path

from grepo.operations.wording import count
from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.runs.commands.run import Failure, Frame, Run, Site, Test

# It stays in its stack, or the last frame that is served would seem to have raised the error.
_UNSERVED_FRAME = Frame("<string>", 1, "<module>", "", -1)
_UNSERVED_SITE = Site("", 0, "")
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def recording_command() -> str:
    """With this installation and its index, neither of which the agent's shell may know."""
    words = [sys.executable, "-P", "-m", "grepo", "localize", "--run"]
    if folder := os.environ.get("GREPO_INDEX_DIR"):
        words[:0] = ["env", f"GREPO_INDEX_DIR={Path(folder).expanduser().absolute()}"]
    return f'{shlex.join(words)} "COMMAND"'


def served_run(repository: Repository) -> Run:
    """The latest, without the names and the code that lie outside the served folders."""
    from grepo_indexer.runs.commands.stored import read_latest  # It loads NumPy.

    remedy = f"run `{recording_command()}` in your shell, in {repository.root}, and ask again"
    try:
        run = read_latest(repository)
    except InputError as error:
        raise InputError(f"{str(error).rpartition(': ')[0]}: {remedy}") from error
    if not repository.within:
        return run
    if not any(repository.holds(site.path) for site in run.sites):
        raise InputError(f"the latest run ran no code in {repository.place}: {remedy}")
    sites = [site if repository.holds(site.path) else _UNSERVED_SITE for site in run.sites]
    ran = [failure.test for failure in run.failures] + [passed.test for passed in run.passed]
    tests = {
        test: test if not test.name or repository.holds(test.path) else Test(f"(unserved test {n})")
        for n, test in enumerate(ran, 1)
    }
    return replace(
        run,
        command=(),
        sites=sites,
        blobs={path: blob for path, blob in run.blobs.items() if repository.holds(path)},
        failures=[_served_failure(it, tests[it.test], sites) for it in run.failures],
        passed=[replace(it, test=tests[it.test]) for it in run.passed],
        scripts=tuple(filter(repository.holds, run.scripts)),
    )


def run_note(run: Run) -> str:
    """`used the run from 2 minutes ago, of tests/test_io.py::test_empty and 1 more`."""
    seconds = max(int(time.time() - run.time), 0)
    unit, length = next((it for it in _UNITS if seconds >= it[1]), ("second", 1))
    return f"used the run from {count(seconds // length, unit)} ago, of {_subject(run)}"


def _subject(run: Run) -> str:
    """Its arguments are not kept, but a script is the first module to run without an import."""
    if tests := [failure.test.name for failure in run.failures if failure.test.name]:
        return tests[0] + (f" and {len(tests) - 1:,} more" if len(tests) > 1 else "")
    sites = (run.sites[it] for failure in run.failures for it in sorted(failure.functions))
    modules = (site.path for site in sites if site.name == "<module>" and site.path[0] != "<")
    return next(filter(None, (*run.scripts, *modules, *run.command)), "an unserved command")


def _served_failure(failure: Failure, test: Test, sites: list[Site]) -> Failure:
    def is_served(frame: Frame) -> bool:
        return frame.function >= 0 and sites[frame.function] != _UNSERVED_SITE

    last = failure.stacks[-1] if failure.stacks and failure.error else []
    # The statements are those of one of these frames, which may be an unserved fixture's.
    owners = [frame for frame in last if frame.function >= 0]
    is_error_known = hasattr(builtins, failure.error) or any(map(is_served, last[-1:]))
    return replace(
        failure,
        test=test,
        error=failure.error if is_error_known or not failure.error else "Exception",
        source=failure.source if owners and all(map(is_served, owners)) else "",
        stacks=[[it if is_served(it) else _UNSERVED_FRAME for it in s] for s in failure.stacks],
    )
