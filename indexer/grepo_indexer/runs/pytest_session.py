"""Observes the pytest that it runs in, and prints the suspects in its summary.

A companion process plans and ranks. NumPy, click and the rest would change what the tests import,
and could take pytest down with them.
"""

import atexit
import faulthandler
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import Any

import pytest

from grepo_indexer.errors import GrepoError
from grepo_indexer.escapes import printable

_COMPANION = (sys.executable, "-P", "-m", "grepo.cli.companion")
_KEPT_CHARACTERS = 200_000


class ObservedSession:
    """None of its own failures reaches pytest. Each becomes one line, if a test fails too."""

    def __init__(self, config: pytest.Config) -> None:
        self._observing, self._patch = ExitStack(), pytest.MonkeyPatch()
        self._companion: subprocess.Popen[str] | None = None
        self._trouble, self._is_interrupted = "", False
        config.add_cleanup(self._close)
        if not faulthandler.is_enabled():  # pytest would hand the observer's on, as the user's.
            config.add_cleanup(faulthandler.disable)
        try:
            self._observe(config, self._plan(config))
        except Exception as error:
            self._trouble = _line_for(error)
            self._close()
            self._patch.setenv("GREPO_RUN", "")  # So that workers do not each try again.

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """Errors in collection come here too, as a subclass."""
        self._is_interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any, exitstatus: int) -> None:
        stats = terminalreporter.stats
        if not (reports := [*stats.get("failed", ()), *stats.get("error", ())]):
            return
        try:
            self._observing.close()
            if not self._trouble:
                self._print_suspects(terminalreporter, exitstatus, reports)
        except (Exception, KeyboardInterrupt) as error:
            self._trouble = _line_for(error)
        if self._trouble:
            terminalreporter.write_line(self._trouble)

    def _plan(self, config: pytest.Config) -> dict[str, Any]:
        companion = self._companion = subprocess.Popen(
            [*_COMPANION, str(config.rootpath)],
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # Ctrl-C is for the tests.
        )
        assert companion.stdout
        line = "it ended without a word: run `grepo doctor`"
        for line in companion.stdout:
            if line.startswith("{"):
                return dict(json.loads(line))
        raise GrepoError(line.strip().removeprefix("grepo: "))

    def _observe(self, config: pytest.Config, plan: dict[str, Any]) -> None:
        """What `sitecustomize` does in other processes, but for a pytest that is under way."""
        patch = self._patch
        with patch.context() as briefly:
            briefly.setattr(sys, "path", [plan["standalone"], *sys.path])
            plugin = import_module("grepo_observer.plugin")
        for name, value in {**plan["variables"], "GREPO_RUN_PARENT": ""}.items():
            patch.setenv(name, value)
        self._start(plugin.session, plan["variables"]["GREPO_RUN"])
        given = list(map(str, config.invocation_params.args))
        configured = [*config.getini("addopts"), *os.environ.get("PYTEST_ADDOPTS", "").split()]
        plugin.session.observer.found_runner(
            kind="pytest", program=["-m", "pytest"], arguments=given, configured=configured
        )
        config.pluginmanager.register(plugin)

    def _start(self, session: Any, folder: str) -> None:
        """The observer expects to last as long as its process, which `pytest.main` may outlive."""
        undo, finders, thread_tracer = self._observing, sys.meta_path.copy(), threading.gettrace()

        def stop() -> None:
            observer, session.observer = session.observer, None
            if observer:
                atexit.unregister(observer.close)
                if getattr(threading.gettrace(), "__self__", None) is observer:
                    threading.settrace(None)
                observer.close()

        undo.callback(self._patch.undo)
        undo.callback(setattr, os, "_exit", os._exit)
        if sys.platform != "win32":
            handler = signal.signal(signal.SIGURG, signal.SIG_DFL)
            undo.callback(signal.signal, signal.SIGURG, handler or signal.SIG_DFL)
            undo.callback(faulthandler.unregister, signal.SIGURG)
        undo.callback(stop)
        try:
            session.start(folder)
        finally:
            sys.meta_path[:] = finders  # It need not wait for a runner to be imported.
            if thread_tracer:  # As coverage.py's, on which the exit status may depend.
                threading.settrace(thread_tracer)

    def _print_suspects(self, terminal: Any, status: int, reports: list[Any]) -> None:
        companion = self._companion
        assert companion
        assert companion.stdout
        ending = {
            "status": int(status),
            "output": "\n".join(report.longreprtext for report in reports)[-_KEPT_CHARACTERS:],
            "stopped": "user" if self._is_interrupted else "",
            "color": terminal.hasmarkup,
        }
        print(json.dumps(ending), file=companion.stdin, flush=True)
        terminal.write_sep("=", "suspects")
        try:
            for line in companion.stdout:
                terminal.write_line(line.rstrip("\n"))
                terminal.flush()
        except KeyboardInterrupt:
            companion.terminate()
            raise
        if (code := companion.wait()) < 0:
            raise GrepoError(f"the ranking was ended by signal {-code}: run the tests again")

    def _close(self) -> None:
        with suppress(Exception):
            self._observing.close()
        self._patch.undo()
        if companion := self._companion:
            self._companion = None
            # A line, since a process that a test has forked may keep the pipe open.
            with suppress(OSError), companion:
                print(file=companion.stdin, flush=True)


def _line_for(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "grepo: interrupted"
    cause = str(error) if isinstance(error, GrepoError) else f"{type(error).__name__} ({error})"
    return printable(f"grepo: no suspects: {cause}")
