"""The stacks of V8, Firefox, Safari, React and Vitest, and the places that tsc and ESLint name."""

import re
from collections.abc import Container
from urllib.parse import unquote

from grepo_indexer.languages.common.stacks import LineStacks
from grepo_indexer.languages.javascript import paths
from grepo_indexer.languages.stacks import Fit, Frame, Stacks, WithoutPrefixes

_SUFFIX = r"\.(?:[cm]?[jt]sx?|vue|svelte)"
_FRAMES = [
    # "at async Reader.read [as next] (/app/io.js:4:7)", "at read (/app/(shop)/io.js:4:7) {"
    r"\s*+at (?:async )?(?P<name>[^()]++)\((?P<place>.++)",
    # "at /app/io.js:4:7", "at C:\My App\io.js:4:7"
    r"\s*+at (?:async )?(?P<name>)(?P<place>.++)",
    # "read/<@http://localhost/io.js:4:7", and Chrome's console: "read @ io.js:4"
    r"\s*+(?P<name>(?:[^\s@]++(?: [\w$]++\*?[^\s@]*+)?)?)\s?@\s?(?P<place>\S++)\s*+$",
    # React's "in Cart (at App.js:7)", where the place is the user's and not the component's
    r"\s*+in [\w.()]++ \(at (?P<name>)(?P<place>\S++)",
    # Vitest's, after an arrowhead: "read src/io.ts:4:7"
    r"\s*+\u276f (?:(?P<name>\S++) )?(?P<place>\S++)\s*+$",
]
_FRAME = [re.compile(pattern) for pattern in _FRAMES]
# "io.js:4:7)", "io.js?t=17:4", "node:fs:4:7"
_PLACE = re.compile(
    rf"(?P<path>node:[\w/]++|.+?{_SUFFIX})(?:\?[^\s:]{{0,200}}+)?:(?P<line>\d{{1,7}})(?::\d++)?"
    r"[)`]{0,3}(?:,? ?\{|,| <- \S++)?\s*+$"
)
# "webpack://shop/./", "webpack-internal:///(ssr)/./", "http://localhost:5173/@fs", "file://"
_ORIGIN = re.compile(
    r"^(?:webpack[\w-]*+://(?:.{0,100}?/\.{1,2}/|/*+)|file://|[\w-]++://[^/]*+(?:/@fs|/(?!@fs)))"
)
# "at Array.map (<anonymous>)", "at async Promise.all (index 0)", "forEach@[native code]"
_FILLER = re.compile(
    r"\s*+(?:at (?:[^()]++\((?:<anonymous>|native|index \d++)\)|<anonymous>|[\w.]++\s*+$)"
    r"|\S*\[native code\]|\.\.\. \d++ lines matching cause)"
)
# "in Cart (created by App)", "in div"
_COMPONENT = re.compile(r"\s++in (?P<name>[\w.()]++)(?: \((?:created by|at) \S++\))?\s*+$")
# "TypeError: …", "io.js:4 Uncaught (in promise) Error [ERR_X]: …", "[cause]: Error: …"
_ERROR = re.compile(
    r"[\s`]*+(?:\S++ )?(?:Uncaught |Unhandled\w*+[ :])"
    r"|\s*+(?:\[cause\]: |Caused by: )?(?:[A-Z]\w{0,60})?(?:Error|Exception)(?: \[\w++\])?: "
)
# "Object.", "exports.", "get ", ".prototype", "/<", Rollup's "$1" and " [as next]"
_NOT_WRITTEN = re.compile(
    r"^(?:.*\*|(?:Object|Module|Function|Proxy)\.)?(?:(?:module\.)?exports\.)?|\b(?:[gs]et|bound) "
    r"|\.prototype\b|[/<]++$|\$\d++$| \[as .*"
)
_NAME = re.compile(r"(?:[\w$]++\.)*+#?[\w$]{3,}+")  # A minifier's are shorter.
_MADE_UP = re.compile(r"eval|anonymous|_callee\d*\$?|_loop\d*|_default|__WEBPACK\w+")
# A file's name of several words, such as CartTotal.js or cart_total.ts
_DISTINCTIVE = re.compile(r"[a-z][A-Z]|[a-z][_-][a-z]")
# Where a line has lost its ends: before "at read (io.js:4:7)", and after it
_OPENS_FRAME = re.compile(
    rf"(?<=\S) ++(?=at (?:new |async )?[^\s()]++ \([^()]{{1,300}}{_SUFFIX}:\d)"
)
_ENDS_FRAME = re.compile(r"(?<=[)\d]) ++(?=at )")
_OF_COMPILER = re.compile(rf"({_SUFFIX})\((\d{{1,7}}),(\d++)\)")  # io.ts(4,7): error TS2322
_OF_LINTER = re.compile(r"\s*+\d{1,7}:\d++ ++(?:error|warning) ", re.IGNORECASE)


class ScriptStacks(LineStacks):
    sign = re.compile(rf"{_SUFFIX}(?:[:(]\d|\?[^\s:]{{0,200}}+:\d|\s++\d++:\d)|Uncaught ")
    opening = re.compile(rf"(?<!\S)at (?=.{{0,400}}{_SUFFIX}:\d)")

    def restored(self, lines: list[str], text: str, without_prefixes: WithoutPrefixes) -> list[str]:
        """A frame gets its own line, and a tool's place becomes `path:line`."""
        found, linted = [], ""
        for line in without_prefixes(lines):
            if linted and _OF_LINTER.match(line):
                line = f"{linted}:{line.lstrip()}"
            else:
                linted = line.strip() if line.rstrip().endswith(paths.SUFFIXES) else ""
            pieces = _OPENS_FRAME.split(line, 1) if line.count(" at ") > 1 else [line]
            pieces[1:] = [piece for rest in pieces[1:] for piece in _ENDS_FRAME.split(rest)]
            found += [_OF_COMPILER.sub(r"\1:\2:\3", piece) for piece in pieces]
        return found

    def frame(self, lines: list[str], number: int) -> Frame | None:
        line = lines[number].lstrip("`")
        for found in (pattern.match(line) for pattern in _FRAME) if ":" in line else ():
            if found and (place := _PLACE.match(found["place"])):
                name, path = (found["name"] or "").strip(), _path(place["path"])
                is_built = paths.is_built(paths.installed_path(path) or path)
                return Frame(path, None if is_built else int(place["line"]), name or None)
        return None

    def read(self, lines: list[str], found: Stacks) -> None:
        super().read(lines, found)
        for number in found.texts:
            if component := _COMPONENT.match(lines[number]):
                found.texts[number] += f" {component['name']}"

    def is_filler(self, line: str) -> bool:
        component = _COMPONENT.match(line)
        return bool(_FILLER.match(line) or (component and "created by" in line))

    def is_error(self, line: str) -> bool:
        return bool(_ERROR.match(line))

    def is_cause(self, line: str) -> bool:
        return line.lstrip().startswith(("[cause]", "Caused by"))

    def words(self, frame: Frame) -> str:
        name = self.defined_name(frame.function or "") or ""
        is_standard = paths.standard_path(frame.path)
        return "" if is_standard else super().words(Frame(frame.path, None, name))

    def defined_name(self, function: str) -> str | None:
        name = _NOT_WRITTEN.sub("", function).rpartition("/")[2]
        if not _NAME.fullmatch(name.removeprefix("new ")) or _MADE_UP.fullmatch(
            name.split(".")[-1]
        ):
            return None
        return f"{name[4:]}.constructor" if name.startswith("new ") else name

    def fit(self, theirs: str, ours: str, shared: int, files: Container[str]) -> Fit | None:
        """A browser gives only a file's name. Manifests say whose an installed file is."""
        if paths.standard_path(theirs) and theirs != ours:
            return None
        if "/" not in theirs:
            return Fit.SURE if _DISTINCTIVE.search(theirs) else Fit.LIKELY
        is_entry = (paths.installed_path(theirs) or "").partition("/")[2] == ours
        return Fit.SURE if shared > 1 or is_entry else Fit.LIKELY


def _path(place: str) -> str:
    """Without what a bundler or a browser has put before it."""
    path = unquote(place.rpartition("!")[2]).replace("\\", "/")
    path = _ORIGIN.sub("", path.rpartition(" (")[2])
    return re.sub(r"^/(?=\w:/)|^(?:\.{1,2}/)++", "", path)
