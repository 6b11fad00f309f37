"""The shell command that runs one test, from the repository's root."""

import shlex
from posixpath import dirname

from grepo_indexer.languages.python.imports import module_of
from grepo_model.retrieval.suite.suite import Suite

_RUNNER = "tests/runtests.py"  # Takes dotted names from its own folder.
_MANAGER = "manage.py"


def command_for(suite: Suite, test: int) -> str:
    """Pytest's, unless the project shows no sign of it and has a runner of Django's kind."""
    snapshot, listing = suite.files.snapshot, suite.whole.listing
    path, name, files = snapshot.path(test), snapshot.names[test], listing.blobs
    is_mixin = _is_mixin(suite, test)
    only_it = ["-k", snapshot.own_name(test)]
    if snapshot.is_method(test) and not suite.uses_pytest and "/-" not in f"/{path}":
        dotted = f"{module_of(path).replace('/', '.')}.{name}"
        if _RUNNER in files and path.startswith("tests/"):
            dotted = dotted.removeprefix("tests.")
            chosen = [dotted.partition(".")[0], *only_it] if is_mixin else [dotted]
            return shlex.join(["python", _RUNNER, *chosen])
        if _MANAGER in files:
            return shlex.join(["python", _MANAGER, "test", *(only_it if is_mixin else [dotted])])
    path = f"./{path}" if path.startswith(("-", "@")) else path
    if is_mixin:
        return shlex.join(["pytest", dirname(path) or ".", *only_it])
    return shlex.join(["pytest", "::".join([path, *name.split(".")])])


def _is_mixin(suite: Suite, test: int) -> bool:
    """A class that no runner collects has its tests run by those that inherit them.

    Runners take a class named `Test…`, or a `TestCase`, which any base from outside may be.
    """
    whole, node = suite.whole, suite.files.snapshot.counterpart(test, suite.whole)
    owner = int(whole.parents[node])
    if not whole.is_method(node) or whole.own_name(owner).startswith("Test"):
        return False
    return all(
        len(suite.resolver.bases(ancestor)) == len(set(whole.scope(ancestor).bases) - {"object"})
        for ancestor in suite.resolver.lineage(owner)
    )
