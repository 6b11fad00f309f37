"""The observer of one process: it divides what runs among tests, and writes each down."""

from __future__ import annotations

import atexit
import marshal
import os
import signal
import sys
import threading
import time
from _thread import get_ident
from contextlib import suppress
from types import FrameType
from typing import Any

from .blaming.findings import Ending, coverage, failure
from .detail import Tracer
from .functions import Functions
from .journal import Journal
from .outline import Outline
from .runners import watch_runners

# In events, each about a quarter of a microsecond. What a process has spent, it only outlines.
_ALLOWANCE, _FOR_EACH_TEST, _LEAST = 2_000_000, 500, 50_000
_PARENT = "GREPO_RUN_PARENT"

observer: Observer | None = None


def start(folder: str) -> Observer:
    global observer
    with open(os.path.join(folder, "plan"), "rb") as file:
        observer = Observer(folder, marshal.load(file))
    atexit.register(observer.close)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=observer.forked)
        signal.signal(signal.SIGURG, observer.stuck)
    observer.journal.report_crashes()
    leave = os._exit

    def _exit(status: int) -> Any:  # As multiprocessing's workers end.
        try:
            if observer:
                observer.close()
        finally:
            leave(status)

    os._exit = _exit
    threading.settrace(observer.in_thread)
    watch_runners(observer)
    observer.begin(None)
    return observer


class Observer:
    def __init__(self, folder: str, plan: dict[str, Any]) -> None:
        self._folder, self.plan = folder, plan
        self.now = time.time  # Kept here, where no library that freezes time looks for it.
        self.functions = Functions(plan["root"], plan["sources"], plan["tests"])
        self._outline = Outline(self.functions)
        self._left = _ALLOWANCE
        self._open(os.environ.get(_PARENT, ""))

    def _open(self, parent: str) -> None:
        self.journal = Journal(self._folder, self.functions.places)
        self.journal.write({"parent": parent, "start": self.now()})
        os.environ[_PARENT] = self.journal.name
        self._tracer: Tracer | None = None
        self._has_runner = False
        self._first_test: float | None = None
        self._sampled: dict[int, list[FrameType]] = {}
        self.test: dict[str, Any] | None = None
        self.compared: tuple[Any, Any, int] | None = None

    @property
    def is_late(self) -> bool:
        """Whether a run for contrast has used up its time."""
        seconds, began = self.plan["seconds"], self._first_test
        return seconds is not None and began is not None and self.now() > began + seconds

    def found_runner(self, **runner: Any) -> None:
        """From now on, what runs outside tests is set-up."""
        if not self._has_runner and self.test is None:
            self._has_runner = True
            started = {"python": sys.executable, "folder": os.getcwd(), "env": dict(os.environ)}
            self.journal.write({"runner": {**runner, **started}})
            self.begin(None)

    def begin(self, test: dict[str, Any] | None) -> None:
        """Ends what was being recorded, and starts on a test, or on what lies between tests."""
        self._write()
        self.test, self.compared = test, None
        self._record: dict[str, Any] = {"test": test, "start": self.now()}
        self._thread, self._is_whole = get_ident(), True
        allowance = self._allowance(test)
        self._tracer = Tracer(self.functions, allowance, self.journal.note, self._outline_the_rest)
        self.journal.begin(self._record)
        if allowance and sys.gettrace() is None:  # Else a debugger or coverage.py is at work.
            sys.settrace(self._tracer.enter)
        else:
            self._tracer.allowance, self._is_whole = 0, False
            self._outline.start(with_callers=bool(allowance))  # Not for each of a long suite.

    def compare(self, one: Any, other: Any) -> None:
        if self._tracer:
            self.compared = one, other, self._tracer.spent

    def fail(self, error: BaseException | None) -> None:
        """Only a test's first failure counts, and nothing that runs after it."""
        if self._tracer:
            self.pause()
            self._write(Ending() if error is None else Ending.of(error, self.compared))

    def fail_between_tests(self, test: dict[str, Any], error: BaseException) -> None:
        """What ran since the last test becomes a test of its own, as `setUpClass` that raised."""
        self._record["test"] = test
        self.fail(error)
        self.begin(None)

    def skip(self) -> None:
        self._record["is_skipped"] = True

    def pause(self) -> None:
        if self._tracer and self._thread == get_ident():
            current = sys.gettrace()
            if getattr(current, "__module__", None) == Tracer.__module__:
                sys.settrace(None)
            elif not self._record.get("is_paused"):
                self._is_whole = False  # Another tracer took over, or recursion got too deep.
            self._record["is_paused"] = True
            self._outline.stop()

    def close(self) -> None:
        if self._has_runner and self.test is None:
            self._write()
        else:
            self.fail(None if self.test else getattr(sys, "last_value", None))
        self._outline.close()

    def forked(self) -> None:
        self.pause()
        self._outline.take()
        try:
            self._open(self.journal.name)
        except OSError:
            self._tracer = None
        else:
            self.begin(None)

    def stuck(self, number: int, frame: FrameType | None) -> None:
        """It is signalled twice. The frames that are still there the second time are the hang."""
        stacks: dict[int, list[FrameType]] = {}
        for thread, innermost in {**sys._current_frames(), get_ident(): frame}.items():
            stack = stacks[thread] = []
            while innermost:
                stack.insert(0, innermost)
                innermost = innermost.f_back
        earlier, self._sampled = self._sampled, stacks
        if earlier and self._tracer:
            self.pause()
            threads = sorted(stacks, key=lambda thread: thread == self._thread)
            lasting = [
                [(it, it.f_lineno or 0) for it in stacks[thread] if it in earlier.get(thread, ())]
                for thread in threads
            ]
            self._record["is_stuck"] = True
            self._write(Ending(None, tuple(lasting)))

    def _allowance(self, test: dict[str, Any] | None) -> int:
        if test is None:
            return 0 if self._has_runner else _ALLOWANCE
        self._first_test = self._first_test or self.now()
        if (allowances := self.plan["allowances"]) is not None:
            return int(allowances[test["name"] in self.plan["failing"]])
        self._left += _FOR_EACH_TEST
        return self._left if self._left >= _LEAST else 0

    def in_thread(self, frame: FrameType, event: str, arg: Any) -> Any:
        """A thread may outlive a test, so each of its calls asks which test is running."""
        tracer = self._tracer
        if tracer and tracer.spent + 1 < tracer.allowance:
            return tracer.enter(frame, event, arg)
        self._outline.note(frame)
        return None

    def _outline_the_rest(self) -> None:
        if self._thread != get_ident():
            sys.settrace(self.in_thread)
        elif self._tracer:
            self._is_whole = False
            self._outline.start(with_callers=True)

    def _write(self, ending: Ending | None = None) -> None:
        self.pause()
        tracer, self._tracer = self._tracer, None
        if tracer is None:
            return
        outlined, edges = self._outline.take()
        record = {**self._record, "end": self.now(), "is_whole": self._is_whole}
        record.update(outlined=outlined, imported=tracer.imported.copy())
        try:
            if ending is None:
                record["ran"] = coverage(tracer, tracer.steps)
            else:
                record.update(failure=failure(tracer, ending, self._is_whole), edges=edges)
            self.journal.write(record)
        except Exception:  # A full disk, or a test's mock. The runner must go on.
            with suppress(Exception):
                os.mkdir(os.path.join(self._folder, "trouble"))
        if self.test:
            self._left = max(self._left - tracer.spent, 0)
        self.journal.begin(None)
        self.compared = None
