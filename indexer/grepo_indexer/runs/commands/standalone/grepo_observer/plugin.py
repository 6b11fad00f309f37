"""Tells the observer where pytest's tests begin and end. PYTEST_DONT_REWRITE

All that a test's own pytest session runs belongs to that test.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator
from os import devnull
from os.path import join
from pathlib import Path
from typing import Any

import pytest

from . import session
from .session import Observer

_MOST_CASES, _MOST_CASES_OF_FAILING = 3, 12
# A run for contrast must leave the reports of the user's run as they are, and never wait.
_OFF = (
    *("xmlpath", "htmlpath", "resultlog", "report_log", "json_report", "allure_report_dir"),
    *("basetemp", "pastebin", "usepdb", "trace", "maxfail", "lf", "stepwise"),
    *("numprocesses", "cov_source", "reruns", "looponfail"),
)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Generator[None, Any, None]:
    if (observer := session.observer) and observer.test is None:
        given = getattr(getattr(early_config, "invocation_params", None), "args", args)
        options = {"arguments": list(map(str, given)), "configured": list(map(str, args))}
        observer.found_runner(kind="pytest", program=["-m", "pytest"], **options)
        if observer.plan["chosen"]:
            early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    if (observer := session.observer) and observer.test is None and observer.plan["chosen"]:
        option = config.option
        for name in filter(vars(option).get, _OFF):
            setattr(option, name, None if name != "maxfail" else 0)
        option.log_file = devnull  # The configuration may name one too.
        if "not" not in option.keyword.replace("(", " ").split():  # What it excludes stays out.
            option.keyword = ""
        option.continue_on_collection_errors, option.pyargs, option.tbstyle = True, False, "no"
        paths = dict.fromkeys(path for path, _ in observer.plan["chosen"])
        config.args = [join(observer.plan["root"], path) for path in paths]
    yield


def pytest_configure(config: Any) -> None:
    if (observer := session.observer) and observer.test is None:
        config.pluginmanager.register(_Listener(observer))


class _Listener:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        """pytest never ignores a file that is named to it, but the user did not name ours."""
        config = session.config
        if self._observer.plan["chosen"]:
            named = {Path(it.partition("::")[0]).resolve() for it in config.option.file_or_dir}
            config.args = [
                file
                for file in config.args
                if Path(file) in named or not _is_ignored(session, file)
            ]

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """A run for contrast has the chosen tests in their order, after those that failed."""
        plan = self._observer.plan
        if not plan["chosen"]:
            return
        order = {tuple(test): number for number, test in enumerate(plan["chosen"])}
        tests = [(self._test(item), item) for item in items]
        failing = {_function(test) for test, _ in tests if test["name"] in plan["failing"]}
        cases: Counter[tuple[str, str]] = Counter()
        kept = []
        for test, item in tests:
            function = _function(test)
            cases[function] += 1
            most = _MOST_CASES_OF_FAILING if function in failing else _MOST_CASES
            if test["name"] in plan["failing"]:
                kept.append((-1, item))
            elif function in order and cases[function] <= most:
                kept.append((order[function], item))
        items[:] = [item for _, item in sorted(kept, key=lambda found: found[0])]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        self._observer.begin(self._test(item))
        yield
        self._observer.begin(None)
        if self._observer.is_late:
            item.session.shouldstop = "the time for contrast is up"

    def pytest_assertrepr_compare(self, left: Any, right: Any) -> None:
        self._observer.compare(left, right)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        if call.excinfo or getattr(item, "_excinfo", None):  # The second is unittest's.
            self._observer.pause()
        report = (yield).get_result()
        if report.failed:
            self._observer.fail(call.excinfo and call.excinfo.value)
        elif report.skipped:
            self._observer.skip()

    def _test(self, item: Any) -> dict[str, Any]:
        file = str(getattr(item, "path", None) or item.fspath)
        is_function = isinstance(item, pytest.Function)  # A doctest lies in the project's own file.
        functions = self._observer.functions
        path = functions.add_driver(file) if is_function else functions.path(file) or file
        name = "::".join([path, *item.nodeid.split("::")[1:]])
        return {"name": name, "path": path, "function": item.name.partition("[")[0], "label": ""}


def _is_ignored(session: Any, file: str) -> bool:
    """By `--ignore`, `--ignore-glob` or a conftest.py."""
    if hasattr(pytest, "version_tuple"):
        name, path = "collection_path", Path(file)
    else:  # Before pytest 7.
        name, path = "path", session.fspath.join(file, abs=True)
    return bool(session.config.hook.pytest_ignore_collect(config=session.config, **{name: path}))


def _function(test: dict[str, Any]) -> tuple[str, str]:
    return test["path"], test["function"]
