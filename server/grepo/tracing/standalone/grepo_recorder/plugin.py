"""The pytest plugin, which divides calls among tests. PYTEST_DONT_REWRITE

A session that a test starts does not load it, so all that it runs belongs to that test.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from os.path import join, realpath
from typing import Any

import pytest

from .calls import Call
from .session import calls, importer, journal, sources, tests

importer.install_in_pytest()


def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(_Recorder())


def pytest_unconfigure() -> None:
    for package, file in importer.copies():
        journal.add_copy(package, file)


class _Recorder:
    def __init__(self) -> None:
        self._paths = {**sources, **tests}
        # A fixture that outlives a test runs once, but counts for every test that uses it.
        self._of_fixtures: dict[Any, set[Call]] = {}
        self._item: Any = None
        self._calls: set[Call] = set()
        self._outcomes: set[str] = set()
        self._names: dict[int, tuple[Any, str]] = {}  # By id, with the node that keeps it taken.

    def pytest_sessionstart(self, session: Any) -> None:
        option = session.config.getoption
        named = tuple(join(realpath(path), "") for path in option("file_or_dir") or ())
        is_named = named and not all(file.startswith(named) for file in tests)
        if is_named or any(option(name, None) for name in ("lf", "ignore", "ignore_glob")):
            journal.add_narrowed()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        """The innermost wrapper sees a report before `--lf` filters it. An unread one is empty."""
        report = (yield).get_result()
        if report.result and (parent := self._name(collector)):
            journal.add_collected(parent, [self._name(node) for node in report.result])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        self._item, self._calls, self._outcomes = item, set(), set()
        file = getattr(getattr(item, "module", None), "__file__", None)
        if file and file not in calls.test_files and realpath(file) in tests:
            calls.test_files.add(file)  # It was reached through a link.
        calls.take()
        yield
        self._item = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        self._calls |= calls.take()
        yield
        own = calls.take()
        self._calls |= own
        self._of_fixtures[fixturedef] = own

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self._item is None:  # The controller of pytest-xdist runs no test.
            return
        if report.failed or report.when == "call":
            self._outcomes.add("xfailed" if hasattr(report, "wasxfail") else report.outcome)
        if report.when == "teardown" and self._outcomes - {"skipped"}:
            self._finish(self._item)
        elif report.when == "teardown":
            journal.add_skipped(self._name(self._item))

    def _name(self, node: Any) -> str:
        """Its id as it was collected, from our root and not pytest's. Empty above a module."""
        if id(node) not in self._names:
            if isinstance(node, pytest.File):
                file = str(node.path if hasattr(node, "path") else node.fspath)
                name = self._paths.get(file) or self._paths.get(realpath(file), "")
            else:
                name = self._name(node.parent) if node.parent else ""
                if name and node.name != "()":  # Which pytest 6 puts between class and method.
                    name += f"::{node.name}"
            self._names[id(node)] = node, name
        return self._names[id(node)][1]

    def _finish(self, item: Any) -> None:
        ran = self._calls | calls.take()
        for fixture in _fixtures(item):
            ran.update(self._of_fixtures.get(fixture, ()))
        places = [
            (path, name.partition(".<locals>")[0])
            for file, name in _definitions(item)
            if file and (path := self._paths.get(file) or self._paths.get(realpath(file)))
        ]
        journal.add_test(places, self._name(item), "failed" in self._outcomes, ran)


def _fixtures(item: Any) -> Iterator[Any]:
    """Of several with one name: the nearest, and each that the one before it asks for."""
    by_name = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    for name, overriding in by_name.items():
        for fixture in reversed(overriding):
            yield fixture
            if name not in fixture.argnames:
                break


def _definitions(item: Any) -> Iterator[tuple[str | None, str]]:
    """The files and names that a test's function may have, likeliest first. A doctest has none."""
    if not isinstance(item, pytest.Function):
        return
    name = item.originalname or item.name
    for owner in inspect.getmro(item.cls) if item.cls else ():
        if name in vars(owner):
            file = getattr(sys.modules.get(owner.__module__), "__file__", None)
            yield file or item.module.__file__, f"{owner.__qualname__}.{name}"
            defined = vars(owner)[name]
            break
    else:
        yield item.module.__file__, name
        defined = getattr(item.module, name, None)
    with suppress(AttributeError, ValueError):  # Imported, or made by another function.
        function = inspect.unwrap(defined)
        yield function.__code__.co_filename, function.__qualname__
