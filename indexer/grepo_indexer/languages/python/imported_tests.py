"""The files that are named like tests, but are part of the program, since its source imports them.

app/main.py: `from app.ab_test import settle`    app/ab_test.py is source.
run_tests.py: `from tests import helpers`        A runner is no part of the program.
app/cli.py: `from app.tests import test_io`      What holds real tests stays a test.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import chain
from posixpath import basename

from grepo_indexer.languages import Role, role_of
from grepo_indexer.languages.code import Files
from grepo_indexer.languages.parsed import Kind, ParsedFile
from grepo_indexer.languages.python.linking.imports import Imports
from grepo_indexer.languages.roles import folder_role

_FRAMEWORKS = {"pytest", "unittest", "nose", "hypothesis", "test", "testing", "absltest", "trial"}
_RUNNER = re.compile(r"(?:^|_|run|all|self)_?test")  # run_tests.py, testall.py; but not latest.py
_DOTTED = re.compile(r"\w+(?:\.\w+)+")


def imported_tests(
    listing: Files,
    files: Mapping[str, ParsedFile],
    parse: Callable[[set[str]], Mapping[str, ParsedFile]],
) -> set[str]:
    """`files` has the source. `parse` is asked only for the test files that it imports."""
    paths = tuple(sorted(path for path in listing.blobs if path.endswith(".py")))
    tests, clues = _tests_among(paths)
    importers = {
        path: file
        for path, file in files.items()
        if role_of(path) is Role.SOURCE
        and path.endswith(".py")
        and not clues.isdisjoint(file.words_with_test)
        and not _RUNNER.search(basename(path))
    }
    if not importers:
        return set()
    imports = Imports(paths, listing.source_roots)
    found: set[str] = set()
    unseen = set(tests)
    while importers:
        reached = unseen.intersection(
            paths[target]
            for path, file in importers.items()
            for dotted in _imported_names(file)
            if ("test" in dotted or path in found)
            and (target := imports.file(dotted, bisect_left(paths, path))) is not None
        )
        unseen -= reached
        parsed = parse(reached) if reached else {}
        importers = {path: file for path, file in parsed.items() if not _is_test_code(path, file)}
        found.update(importers)
    return found


@lru_cache(maxsize=1)
def _tests_among(paths: tuple[str, ...]) -> tuple[list[str], set[str]]:
    """With the parts of their paths, one of which an import has to spell to reach any."""
    tests = [path for path in paths if role_of(path) is Role.TEST]
    tests = [path for path in tests if basename(path) != "conftest.py"]
    return tests, {part for path in tests for part in path[:-3].split("/") if "test" in part}


def _imported_names(file: ParsedFile) -> set[str]:
    """`from a import b` gives `a` and `a.b`. Of `import a.b`, only its use says more than `a`."""
    names, whole = set(), set()
    for scope in file.scopes:
        names.update(scope.stars)
        for value in scope.bindings.values():
            if value.startswith("@") and ":" in value:
                module, _, name = value[1:].partition(":")
                names.add(module)
                if name:
                    names.add(module + "." * (not module.endswith(".")) + name)
                else:
                    whole.add(module)
    for dotted in set(chain.from_iterable(map(_DOTTED.findall, file.chain_texts if whole else ()))):
        parts = dotted.split(".", 20)
        if parts[0] in whole:
            names.update(".".join(parts[:end]) for end in range(2, len(parts) + 1))
    return names


def _is_test_code(path: str, file: ParsedFile) -> bool:
    """`def test_connection()` alone does not make it so: a program may test a connection."""
    uses_framework = any(
        not _FRAMEWORKS.isdisjoint(name.split(".")[:2])
        for name in _imported_names(file)
        if not name.startswith(".")
    )
    kinds = file.nodes["kind"].tolist()
    has_tests = any(
        name.startswith("test") and kind == Kind.FUNCTION
        for name, kind in zip(file.own_names, kinds, strict=True)
    )
    return (
        (has_tests or uses_framework)
        if folder_role(path) is Role.TEST
        else has_tests and uses_framework
    )
