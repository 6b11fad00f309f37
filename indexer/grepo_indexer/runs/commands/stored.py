"""A run as a file; and the latest of each working tree, for a server that may run nothing."""

import gzip
import json
import zlib
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.runs.commands.run import End, Failure, Frame, Passed, Ran, Run, Site, Test
from grepo_indexer.storage import array_files, privacy
from grepo_indexer.storage.files import replace_file

FORMAT = 1


def keep_latest(repository: Repository, run: Run) -> None:
    """Without output, messages, arguments and cases' ids, which may hold values or secrets."""

    def plain(test: Test) -> Test:
        path, marks, name = test.name.partition("::")
        return test._replace(name=path + marks + name.partition("[")[0])

    failures = [replace(it, test=plain(it.test), message="") for it in run.failures]
    passed = [replace(it, test=plain(it.test)) for it in run.passed]
    kept = replace(run, command=run.command[:1], failures=failures, passed=passed, output="")
    with suppress(OSError):  # A read-only store must not cost the user the answer.
        privacy.make_folder((path := _latest(repository)).parent)
        write_run(path, kept, 0o600)
        privacy.restrict(path)


def read_latest(repository: Repository) -> Run:
    if not (path := _latest(repository)).exists():
        raise InputError(
            'no run is recorded: first run `grepo localize --run "COMMAND"` in a shell'
        )
    return read_run(path)


def write_run(path: Path, run: Run, mode: int = 0o666) -> None:
    text = json.dumps({"format": FORMAT, **_plain(run)}, default=_plain, separators=(",", ":"))
    replace_file(path, gzip.compress(text.encode(), compresslevel=1, mtime=0), mode)


def read_run(path: Path) -> Run:
    try:
        record = json.loads(gzip.decompress(path.read_bytes()))
        if (found := record.pop("format")) > FORMAT:
            raise InputError(f"the run in {path} has format {found}: upgrade grepo-localizer")
        run = Run(**record)
        run.command, run.scripts, run.outside = (
            tuple(run.command),
            tuple(run.scripts),
            {*run.outside},
        )
        run.sites = [Site(*site) for site in record["sites"]]
        run.failures = list(map(_failure, record["failures"]))
        run.passed = [
            Passed(Test(*it["test"]), _ran(it["ran"]), it["seconds"]) for it in record["passed"]
        ]
    except (OSError, EOFError, zlib.error, ValueError, TypeError, LookupError) as error:
        raise InputError(f"cannot read the run in {path} ({error}): run it again") from error
    return run


def _latest(repository: Repository) -> Path:
    return repository.index_folder() / "runs" / f"{array_files.name_for(repository.root)}.json.gz"


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _failure(record: dict[str, Any]) -> Failure:
    return replace(
        Failure(**record),
        test=Test(*record["test"]),
        end=End(record["end"]),
        stacks=[[Frame(*frame) for frame in stack] for stack in record["stacks"]],
        stages=list(map(_ran, record["stages"])),
        imported=set(record["imported"]),
        marks={
            name: {int(function): line for function, line in marked.items()}
            for name, marked in record["marks"].items()
        },
        links={name: set(map(tuple, links)) for name, links in record["links"].items()},
    )


def _ran(record: dict[str, Any]) -> dict[int, Ran]:
    return {
        int(function): Ran(calls, frozenset(arcs), frozenset(types))
        for function, (calls, arcs, types) in record.items()
    }
