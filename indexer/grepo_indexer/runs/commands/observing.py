"""Runs a command with the observer in each Python that it starts, and then tests for contrast."""

import marshal
import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_indexer.languages import Role, role_of
from grepo_indexer.runs.commands.contrast import Choice, choose, command_for
from grepo_indexer.runs.commands.crashes import dumped_stacks
from grepo_indexer.runs.commands.journals import Journals, Sites, absorb, read_journals
from grepo_indexer.runs.commands.launch import Launch
from grepo_indexer.runs.commands.process import Exit, run_process
from grepo_indexer.runs.commands.run import (
    End,
    Failure,
    Passed,
    Run,
    Site,
    Stage,
    Test,
    add_ran,
)

STANDALONE = Path(__file__).with_name("standalone")
_MOST_PASSED = 200
_LAST_OWN_STATUS = 128  # Beyond it, a shell or Windows tells of a crash.
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")
_REMEDY = "it must import the project from this checkout, as after `pip install --editable .`"


def observe(index: Index, command: Sequence[str], launch: Launch) -> Run:
    """The index is read only at the start, and to choose the tests for contrast."""
    observation = Observation(index, tuple(command), launch)
    return observation.finish(*observation.execute(observation.run.command, launch))


class Observation:
    def __init__(self, index: Index, command: tuple[str, ...], launch: Launch) -> None:
        self._index, self._launch, self._root = index, launch, index.repository.root
        if index.repository.bare:
            raise InputError(f"{self._root} has no working tree to run anything in: check it out")
        self._listing = index.recovering(lambda: index.lister.listing(None))
        self._sites: Sites = {}
        self.run = Run(command, time.time(), scripts=self._scripts(command))

    @property
    def sites(self) -> list[Site]:
        return list(self._sites)

    @contextmanager
    def planned(self, choice: Choice | None = None) -> Iterator[Path]:
        """A private folder for the observers. What they write there may hold values."""
        roles = {path: role_of(path) is Role.TEST for path in self._listing.blobs}
        roles |= dict.fromkeys(self.run.scripts, True)
        plan = {
            "root": str(self._root),
            "sources": [path for path, is_test in roles.items() if not is_test],
            "tests": [path for path, is_test in roles.items() if is_test],
            **(choice or Choice([], [], None, None))._asdict(),
        }
        with TemporaryDirectory(prefix="grepo-run-", ignore_cleanup_errors=True) as folder:
            Path(folder, "plan").write_bytes(marshal.dumps(plan, 4))
            yield Path(folder)

    def execute(
        self, command: Sequence[str], launch: Launch, choice: Choice | None = None
    ) -> tuple[Journals, Exit]:
        with self.planned(choice) as folder:
            env = {"PYTHONUNBUFFERED": "1", **launch.env, **variables_for(folder, launch.env)}
            env.pop("GREPO_RUN_PARENT", None)
            exited = run_process(
                [*launch.wrapper, *command],
                launch.folder,
                env,
                launch.seconds,
                launch.echo,
                launch.cancelled,
            )
            return self.read(folder), exited

    def read(self, folder: Path) -> Journals:
        if (folder / "old-python").exists():
            self.run.notes.append("a Python older than 3.9 cannot be observed: use a newer one")
        if (folder / "trouble").exists():
            self.run.notes.append("the observer failed to record a test or script: it is left out")
        return read_journals(folder, self._sites)

    def finish(self, found: Journals, exited: Exit) -> Run:
        run = self.run
        run.failures, run.passed = found.failures, found.passed
        run.output = f"{exited.output}\n{found.stacks}".strip()
        if found.failures and self._launch.contrast and exited.stopped != "user":
            self._add_contrast(found)
        if not run.failures:
            run.failures, run.passed = [_as_one(found, exited)], []
        if found.first_test is not None:
            run.outside = {f for part in found.outside for f in part.functions | part.imported}
        run.sites = self.sites
        self._add_last_stacks(exited)
        blobs = self._listing.blobs
        run.blobs = {site.path: blobs[site.path] for site in run.sites if site.path in blobs}
        run.passed = _nearest(run.passed, run.failures)
        run.notes += self._notes(found, exited)
        return run

    def _scripts(self, command: tuple[str, ...]) -> tuple[str, ...]:
        """The file that it starts, if that was never committed."""
        commit = self._listing.commit
        others = () if "pytest" in command else ("-m", "-c")  # A file after these is only input.
        for word in takewhile(lambda word: word not in others, command):
            file = Path(os.path.realpath(self._launch.folder / word))
            path = file.relative_to(self._root).as_posix() if self._root in file.parents else ""
            if path in self._listing.blobs:
                return (path,) if commit and path not in self._index.committed(commit) else ()
        return ()

    def _add_last_stacks(self, exited: Exit) -> None:
        """A process that could not write its failure down may still have shown where it was."""
        run = self.run
        stacks = dumped_stacks(run.output, self._root, run.sites)
        for failure in run.failures:
            if failure.end is End.CRASHED:
                failure.end = End.STUCK if exited.stopped else End.CRASHED
                own = [it for it in stacks if it[0].function in failure.functions]
                failure.stacks += (own or stacks)[-1:]

    def _add_contrast(self, found: Journals) -> None:
        """Only the runner is started again, and not whatever script or tool started it."""
        run, launch = self.run, self._launch
        if len(found.runners) != 1 or found.first_test is None:
            return
        runner = found.runners[0]
        choice = choose(self._index.snapshot(), found, launch.contrast)
        if not choice or not (command := command_for(runner, found, choice)):
            return
        seconds = min(2 * (found.first_test - run.time + launch.contrast), launch.seconds)
        again = Launch(
            Path(runner.folder), seconds, 0, None, launch.cancelled, runner.env, launch.wrapper
        )
        with TemporaryDirectory(prefix="grepo-cache-", ignore_cleanup_errors=True) as cache:
            if runner.kind == "pytest":  # Or `--lf` would next run what failed here.
                command[3:3] = ["-o", f"cache_dir={cache}"]
            more, _ = self.execute(command, again, choice)
        closer = {it.test: it for it in more.failures if it.end is End.FAILED}
        for number, failure in enumerate(run.failures):
            if (other := closer.get(failure.test)) and other.error == failure.error:
                run.failures[number] = failure if failure.is_whole else other
        failing = {failure.test for failure in run.failures}
        passed = {it.test: it for it in (*run.passed, *more.passed) if it.test not in failing}
        run.passed = list(passed.values())

    def _notes(self, found: Journals, exited: Exit) -> Iterator[str]:
        ends = {failure.end for failure in self.run.failures}
        if exited.stopped == "time":
            yield f"the command was stopped at its time limit of {self._launch.seconds:g} s"
        elif exited.stopped:
            yield "the command was interrupted: this is from what it had run"
        elif End.CRASHED in ends:
            yield f"the command crashed{_by_signal(exited.status)}: this is from what it had run"
        elif found.runners and found.first_test is None:
            yield f"the command ended with status {exited.status} before it ran any test"
        elif found.passed and not found.failures and exited.status:
            yield f"no test failed, but the command ended with status {exited.status}"
        elif found.passed and not found.failures:
            yield "no test failed, so all that the tests ran counts alike"
        elif all(failure.error in _IMPORT_ERRORS for failure in self.run.failures):
            yield f"an import failed ({self.run.failures[0].error}): this is from what had run"
        run = self.run
        if not found.processes:
            yield "no Python was observed: the command must start one, without -E, -I or -S"
        elif all(role_of(path) is Role.TEST for path in run.blobs):
            yield f"the command ran no code of this repository: {_REMEDY}"


def variables_for(folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """With these, each Python that starts observes itself as the folder's plan says."""
    given = env.get("PYTHONPATH")
    entries = given.split(os.pathsep) if given else []  # An empty one is the current folder.
    search_path = dict.fromkeys([str(STANDALONE), *entries])
    return {"PYTHONPATH": os.pathsep.join(search_path), "GREPO_RUN": str(folder)}


def _as_one(found: Journals, exited: Exit) -> Failure:
    """Where no test failed. The process that ended worst, and did the most, stands for all."""
    if found.passed and not exited.status:
        whole = Failure(Test(), End.FINISHED)
        for passed in found.passed:
            add_ran(whole.stages[Stage.FAILING], passed.ran)
        return whole
    has_died = exited.stopped or found.stacks or not 0 <= exited.status <= _LAST_OWN_STATUS
    for part in found.outside:
        if part.end is End.CRASHED and not has_died:  # A helper that it ended, or left running.
            part.end = End.FINISHED
    parts = sorted(found.outside, key=lambda it: (it.end is not End.FINISHED, len(it.functions)))
    whole = parts.pop() if parts else Failure(Test(), End.FINISHED)
    for part in parts:
        absorb(whole, part)
    return whole


def _nearest(passed: list[Passed], failures: list[Failure]) -> list[Passed]:
    if len(passed) <= _MOST_PASSED:
        return passed
    failing = list({frozenset(failure.functions) for failure in failures})[:_MOST_PASSED]

    def likeness(one: Passed) -> float:
        shared = ((len(one.ran.keys() & them), len(one.ran) + len(them) + 1) for them in failing)
        return max(both / (either - both) for both, either in shared)

    return sorted(passed, key=likeness, reverse=True)[:_MOST_PASSED]


def _by_signal(status: int) -> str:
    return f" ({signal.strsignal(-status)})" if 0 < -status < signal.NSIG else ""
