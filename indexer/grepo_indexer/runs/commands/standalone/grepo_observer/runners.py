"""Tells the observer where tests begin and end, once a runner is imported."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from posixpath import dirname
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .session import Observer


def watch_runners(observer: Observer) -> None:
    def watch_unittest(module: Any) -> None:
        _watch_unittest(observer, module)

    def watch_pytest(module: Any) -> None:
        """`PYTEST_PLUGINS` would break a test's own pytest, if that has another `PYTHONPATH`."""
        module.default_plugins = (*module.default_plugins, f"{__package__}.plugin")

    sys.meta_path.insert(
        0, _AfterImport({"unittest": watch_unittest, "_pytest.config": watch_pytest})
    )


class _AfterImport:
    def __init__(self, waiting: dict[str, Callable[[Any], None]]) -> None:
        self._waiting = waiting

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self._waiting:
            return None
        others = (it for it in sys.meta_path if it is not self and hasattr(it, "find_spec"))
        spec = next(filter(None, (it.find_spec(name, path, target) for it in others)), None)
        loader: Any = spec and spec.loader
        if hasattr(loader, "get_filename"):  # So it is this module's alone.
            plain = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                plain(module)
                if module.__name__ in self._waiting:
                    self._waiting.pop(module.__name__)(module)

            loader.exec_module = exec_module
        return spec


def _watch_unittest(observer: Observer, unittest: Any) -> None:
    run, load, names = (
        unittest.TestCase.run,
        unittest.TestLoader.loadTestsFromTestCase,
        unittest.TestLoader.getTestCaseNames,
    )

    add_error = unittest.TestSuite._addClassOrModuleLevelException

    def file_of(module: str) -> str:
        return getattr(sys.modules.get(module), "__file__", None) or module

    def found() -> None:
        main = getattr(sys.modules["__main__"], "__spec__", None)
        program = ["-m", main.name.removesuffix(".__main__")] if main else sys.argv[:1]
        program = ["-m", "unittest"] if program == ["-m", "unittest.main"] else program
        observer.found_runner(
            kind="unittest", program=program, arguments=sys.argv[1:], configured=[]
        )

    def run_case(case: Any, result: Any = None) -> Any:
        __tracebackhide__ = True
        if observer.test is not None or result is None:
            return run(case, result)
        found()
        kind, name = type(case), case._testMethodName
        path = observer.functions.add_driver(file_of(kind.__module__))
        test = {"name": f"{path}::{kind.__qualname__}::{name}", "path": path, "function": name}
        if observer.is_late:
            result.stop()
        observer.begin({**test, "label": case.id()})
        try:
            run(case, _Listener(result, observer))
        finally:
            observer.begin(None)
        return result

    def fail_fixture(suite: Any, result: Any, error: Any, title: str, *rest: Any) -> Any:
        """`title` is as `setUpClass (tests.test_io.Reader)` or `setUpModule (tests.test_io)`."""
        if observer.test is None and not isinstance(error, unittest.SkipTest):
            name, _, owner = title.removesuffix(")").partition(" (")
            module, _, kind = (owner, "", "") if owner in sys.modules else owner.rpartition(".")
            path = observer.functions.add_driver(file_of(module))
            test = {"name": "::".join(filter(None, [path, kind, name])), "path": path}
            observer.fail_between_tests(
                {**test, "function": name, "label": f"{owner}.{name}"}, error
            )
        return add_error(suite, result, error, title, *rest)

    def load_case(loader: Any, kind: Any) -> Any:
        found()
        return load(loader, kind)

    def chosen_names(loader: Any, kind: Any) -> Any:
        """By folder, and not by file: a class may inherit its tests."""
        folder = dirname(observer.functions.path(file := file_of(kind.__module__)) or file)
        chosen = {name for path, name in observer.plan["chosen"] if dirname(path) == folder}
        return [name for name in names(loader, kind) if name in chosen or observer.test]

    unittest.TestCase.run = run_case
    unittest.TestSuite._addClassOrModuleLevelException = fail_fixture
    unittest.TestLoader.loadTestsFromTestCase = load_case
    if observer.plan["chosen"]:
        unittest.TestLoader.getTestCaseNames = chosen_names


class _Listener:
    """Stands in for a runner's result, of whichever class."""

    def __init__(self, result: Any, observer: Observer) -> None:
        vars(self).update(_result=result, _observer=observer)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._result, name, value)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._result, name)
        if name in ("addSkip", "addExpectedFailure", "addUnexpectedSuccess"):
            return self._before(found, lambda *_: self._observer.skip())
        if name in ("addError", "addFailure", "addSubTest"):
            return self._before(found, lambda *it: it[-1] and self._observer.fail(it[-1][1]))
        return found

    @staticmethod
    def _before(method: Callable[..., Any], listen: Callable[..., Any]) -> Callable[..., Any]:
        def both(*arguments: Any) -> Any:
            listen(*arguments)
            return method(*arguments)

        return both
