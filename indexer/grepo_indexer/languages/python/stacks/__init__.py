"""Tracebacks, as CPython and the tools around it print them."""

import re
import sys
from collections.abc import Container

from grepo_indexer.languages.python.paths import installed_path, standard_path
from grepo_indexer.languages.python.stacks import frame_data, layout, runners, wrapped
from grepo_indexer.languages.python.stacks.runners import cases
from grepo_indexer.languages.python.stacks.tracebacks import TracebackReader
from grepo_indexer.languages.stacks import Fit, StackReader, Stacks

_TEST_FOLDERS = ("test", "tests", "testing")
_SOURCE_ROOTS = ("src", "lib")  # No packages, even with a stray `__init__.py`.


class Tracebacks(StackReader):
    # File "io.py", line 133; io.py:133: in read; --> 133
    sign = re.compile(
        r"Traceback \(most recent|\", line \d|\.py(?::\d++[:, ]|, line \d|\\?\"? in [\w<])"
        r"|\\n-++> ++\d|\\(?:u001b|x1b)\["
    )

    out_of_records = staticmethod(frame_data.out_of_frame_data)
    prefix = staticmethod(layout.prefix)
    restored = staticmethod(layout.restored)
    may_be_log = staticmethod(runners.may_be_log)
    log_prefix = staticmethod(runners.log_prefix)
    failures = staticmethod(runners.failures)
    failures_of = staticmethod(cases.failures_of)

    def may_be_in(self, text: str) -> bool:
        return any(sign in text.replace("\n", "") for sign in (".py", 'File "', "Traceback"))

    def unwrapped(self, lines: list[str]) -> list[str]:
        return list(wrapped.unwrapped(lines))

    def read(self, lines: list[str], found: Stacks) -> None:
        TracebackReader(lines, found).read()

    def defined_name(self, function: str) -> str | None:
        """`Reader.read.<locals>.step` is in `Reader.read`, and `<lambda>` has no name."""
        qualified = function.partition(".<locals>")[0]
        name = qualified.rpartition(".")[2]
        if name == "<module>":
            return ""
        return None if not name or name.startswith("<") else qualified

    def fit(self, theirs: str, ours: str, shared: int, files: Container[str]) -> Fit | None:
        standard, installed = standard_path(theirs), installed_path(theirs)
        if standard and shared <= standard.count("/") + 1:
            return Fit.SURE if ours == f"Lib/{standard}" else None  # CPython's own repository.
        if installed and shared <= installed.count("/"):
            return None  # Another package's file of the same name.
        above_ours, above_theirs = ours.split("/")[:-shared], theirs.split("/")[:-shared]
        in_tests = bool(above_theirs) and above_theirs[-1].lower() in _TEST_FOLDERS
        if not above_ours:
            return Fit.LIKELY if in_tests and shared == 1 else Fit.SURE
        # Then ours is imported by a longer name than the ending that they share.
        has_init = "/".join([*above_ours, "__init__.py"]) in files
        in_package = has_init and above_ours[-1] not in _SOURCE_ROOTS
        if shared > 1 and not in_package:
            return Fit.SURE
        if in_tests:
            return None
        is_standard = theirs.partition("/")[0].removesuffix(".py") in sys.stdlib_module_names
        return Fit.DOUBTFUL if in_package and (installed or is_standard) else Fit.LIKELY
