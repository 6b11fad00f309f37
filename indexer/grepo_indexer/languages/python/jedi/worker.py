"""The only code that imports Jedi. It runs as a process, with the arguments `TREE CACHE`.

It prints `true` when it is ready. For each request on its input it prints a line for each site,
so that all it has found is kept if it dies part-way; then whether it is fit for another request.
"""

import json
import os
import signal
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import BuiltinImporter, FrozenImporter, PathFinder
from itertools import islice
from pathlib import Path
from typing import Any

import jedi
from jedi.inference.gradual import typeshed

_DEFINITIONS = ("function", "class")
_MOST_BLOCKS = 1_000_000  # About 100 MB. Jedi keeps every syntax tree that it has read.


def _confine(cache: str) -> None:
    """Jedi imports the compiled modules that it meets. Leave it only the standard library's.

    The repository itself may be installed beside us, or be reached by an import hook.
    """
    library = sysconfig.get_path("stdlib")
    sys.path[:] = [
        folder
        for folder in sys.path
        if Path(folder).is_relative_to(library) and not folder.endswith("-packages")
    ]
    sys.meta_path[:] = [BuiltinImporter, FrozenImporter, PathFinder]
    jedi.settings.auto_import_modules = []
    jedi.settings.cache_directory = cache
    # Guessing a parameter from its callers would make every answer depend on every file.
    jedi.settings.dynamic_params = False
    # In Django's own repository, the stubs that come with Jedi would stand in for the source.
    typeshed.DJANGO_INIT_PATH = Path(cache, "none.pyi")


def _definitions(script: Any, line: int, column: int) -> list[Any]:
    """`goto` sees through decorators; `infer` sees through variables and properties."""
    found = script.goto(line, column, follow_imports=True)
    if not found or any(name.type not in _DEFINITIONS for name in found):
        found += script.infer(line, column)
    return [name for name in found if name.type in _DEFINITIONS]


def _inside(tree: Path, path: Path | None) -> str | None:
    return path.relative_to(tree).as_posix() if path and path.is_relative_to(tree) else None


def _replies(tree: Path, path: str, roots: list[str], sites: list[list[int]]) -> Iterator[object]:
    """For each site: its definitions, and the modules that were first looked for on its account."""
    # Given a project and an environment, Jedi looks for neither, nor for buildout or Django.
    search = [*sys.path, *(str(tree / root) for root in roots)]
    project = jedi.Project(tree, sys_path=search, smart_sys_path=False)
    code = (tree / path).read_bytes().decode()
    environment = jedi.InterpreterEnvironment()
    script = jedi.Script(code, path=tree / path, project=project, environment=environment)
    imported = script._inference_state.module_cache._name_cache  # No public name tells this.
    reported = 0
    for line, column in sites:
        try:
            found = [
                (_inside(tree, name.module_path), name.line, name.name)
                for name in _definitions(script, line, column)
            ]
        except Exception:  # Jedi has bugs, and one site's should not cost the others.
            found = []
        modules: list[str] = []
        for names, values in islice(imported.items(), reported, None):
            files = [_inside(tree, value.py__file__()) for value in values]
            modules += [file.removesuffix(".py") for file in files if file]
            if not any(files) and names[0] not in sys.stdlib_module_names:
                modules += [Path(root, *names).as_posix() for root in roots]
        reported = len(imported)
        yield found, modules


def _limit(seconds: float) -> None:
    """Ends this process after so much CPU time, which a busy machine does not use up."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def serve(tree: str, cache: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.umask(0o077)  # Jedi's cache holds source.
    output, sys.stdout = sys.stdout, sys.stderr
    _confine(cache)
    print("true", file=output, flush=True)
    for request in sys.stdin:
        seconds, *asked = json.loads(request)
        _limit(seconds)
        for reply in _replies(Path(tree), *asked):
            print(json.dumps(reply), file=output, flush=True)
        _limit(0)
        print(json.dumps(sys.getallocatedblocks() < _MOST_BLOCKS), file=output, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
