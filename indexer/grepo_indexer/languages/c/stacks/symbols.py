"""A frame, from a place and a function as compilers and debuggers print them."""

import re
from posixpath import normpath

from grepo_indexer.languages.c.parsing.names import CALLABLE, flattened, own_name, without_arguments
from grepo_indexer.languages.c.paths import AMALGAMATED
from grepo_indexer.languages.stacks import Frame

SUFFIX = r"\.(?:[ch](?:pp|xx|\+\+|[ch])?|cuh?|[it]pp|inl|tcc|cppm|ixx)"
# `src/io.c`, `C:\Program Files (x86)\kit\io.h`
PATH = rf"(?P<path>(?:[A-Za-z]:[\\/][^:*?<>|]{{0,260}}?|[^\s:()'\"`<>,]{{1,300}}?){SUFFIX})"
# `(anonymous namespace)::`, `{anonymous}::`, `[abi:cxx11]`, `.constprop.0`, ` [with T = int]`
_NOT_WRITTEN = re.compile(
    r"\(anonymous namespace\)::|(?:\{anonymous\}|`anonymous.namespace')::|\[abi:\w++\]"
    r"|\.(?:constprop|isra|part|cold|lto_priv|llvm)\b[.\d]*+| \[(?:with|clone) .*"
)
_NO_FUNCTIONS = (b"decltype", b"noexcept", b"__attribute__", b"sizeof", b"void")
_LONG_LINE = 900
_LONGEST_LINE = 50_000


def shortened(line: str) -> str:
    """Templates' arguments can fill pages, and the place comes after them."""
    line = line.replace("\u2018", "'").replace("\u2019", "'")  # gcc's quotes.
    if len(line) < _LONG_LINE:
        return line
    text = line[:_LONGEST_LINE].replace("operator<", "operator\0").encode(errors="replace")
    line = " ".join(without_arguments(text).decode(errors="replace").split())
    half = _LONG_LINE // 2
    line = line.replace("operator\0", "operator<")
    return line if len(line) < _LONG_LINE else f"{line[:half]} {line[-half:]}"


def function_in(symbol: str) -> str | None:
    """`Reader.read`, of `int kit::Reader<T>::read(int) const`. A lambda is part of its function."""
    text = _NOT_WRITTEN.sub("", symbol).encode(errors="replace").strip() + b"()"
    calls = (it for it in CALLABLE.finditer(flattened(text)) if it["name"] not in _NO_FUNCTIONS)
    found = next(calls, None)
    if found is None or found["name"].startswith((b"_Z", b"$_")):
        return None
    owners, name = (
        found["owners"].decode(errors="replace").split("::")[-2:-1],
        own_name(text, found),
    )
    if name == "operator()" and not "".join(owners).strip("$_0123456789 "):
        return None  # A lambda's, which only its line can place.
    return ".".join([*map(str.strip, owners), name])


def frame_at(path: str, line: str | None, symbol: str = "", code: str = "") -> Frame:
    """An amalgamation's lines are not those of the file that it is named after."""
    path = path.replace("\\", "/")
    path = normpath(path) if "/../" in path[2:] else path
    if (copy := re.search(AMALGAMATED, path)) and copy[0].endswith("/"):
        path, line = path[copy.end() :], None
    return Frame(path, int(line) if line else None, function_in(symbol), code)
