"""Has the project's modules imported with prologues. Their `__pycache__` is never touched."""

from __future__ import annotations

import ast
import marshal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from os import sep
from os.path import realpath
from types import CodeType, ModuleType
from typing import Any

from . import prologue
from .calls import Calls

_FILES = SourceFileLoader("", "")  # It reads and writes whatever a test has done to `open`.
_COMPILER = MAGIC_NUMBER + b"%d" % sys.flags.optimize + _FILES.get_data(prologue.__file__)
_ENDINGS = (".py", "/__init__.py")


class Importer:
    def __init__(self, sources: dict[str, str], cache: str, calls: Calls) -> None:
        self._sources = sources  # Paths in the repository, by real path.
        self._cache = cache
        self._calls = calls

    def install(self) -> None:
        plain = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            __tracebackhide__ = True  # From pytest's report of a syntax error.
            return self._code(loader.get_filename(fullname)) or plain(loader, fullname)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]

    def install_in_pytest(self) -> None:
        """It compiles plugins by itself, to rewrite their assertions; a project may be one."""
        from _pytest.assertion import rewrite

        plain = rewrite._read_pyc  # It returns before the module runs, so no traceback shows ours.

        def read_pyc(source: Any, *others: Any) -> CodeType | None:
            file = str(source)
            code = self._code(file, lambda tree, text: rewrite.rewrite_asserts(tree, text, file))
            return code or plain(source, *others)

        rewrite._read_pyc = read_pyc  # type: ignore[assignment]

    def copies(self) -> Iterator[tuple[str, str]]:
        """The name and file of each package of the project that was imported from elsewhere."""
        paths = set(self._sources.values())
        for name, module in list(sys.modules.items()):
            ours = {top + name + end for top in ("", "src/", "lib/") for end in _ENDINGS}
            if ours & paths and isinstance(module, ModuleType):
                file = vars(module).get("__file__") or ""
                if "-packages" in file and realpath(file) not in self._sources:
                    yield name, file

    def _code(
        self, file: str, rewrite: Callable[[ast.Module, bytes], None] | None = None
    ) -> CodeType | None:
        path = self._sources.get(file) or self._sources.get(realpath(file))
        if path is None:
            return None
        try:
            source = _FILES.get_data(file)
            if rewrite:
                code = _compile(source, file, path, rewrite)
            else:
                code = self._cached(source, file, path)
        except (OSError, SyntaxError, ValueError, RecursionError):
            return None  # Python either copes, or reports it in its usual way.
        self._calls.register(code, path)
        return code

    def _cached(self, source: bytes, file: str, path: str) -> CodeType:
        name = ascii((file, sys.implementation.cache_tag)).encode()
        cached = self._cache + sep + sha256(name).hexdigest()[:32]
        key = sha256(_COMPILER + ascii(path).encode() + source).digest()
        with suppress(OSError, EOFError, ValueError, TypeError):
            data = _FILES.get_data(cached)
            if data.startswith(key):
                kept: CodeType = marshal.loads(data[len(key) :])
                return kept
        code = _compile(source, file, path, None)
        # Atomic, and silent if it fails.
        _FILES.set_data(cached, key + marshal.dumps(code), _mode=0o600)
        return code


def _compile(
    source: bytes, file: str, path: str, rewrite: Callable[[ast.Module, bytes], None] | None
) -> CodeType:
    tree = ast.parse(source, file)
    if rewrite:
        rewrite(tree, source)
    prologue.add_prologues(tree, source, path)
    return compile(tree, file, "exec", dont_inherit=True)
