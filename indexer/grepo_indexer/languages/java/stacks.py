"""The stacks of exceptions and of thread dumps, and the errors of the compiler."""

import re
from collections.abc import Container, Iterator

from grepo_indexer.languages import language_for
from grepo_indexer.languages.common.stacks import LineStacks
from grepo_indexer.languages.java.paths import package_folders
from grepo_indexer.languages.stacks import Fit, Frame, Stacks, WithoutPrefixes

# "org.shop.Cart.total(Cart.java:12)", "app//org.shop.Cart$1.run(Unknown Source)", and
# "java.base@17/java.util.Map.<init> (Map.java)". A tracker may have taken `<init>` for a tag.
_CALL = (
    r"(?:[\w.@-]*+/){0,2}+(?P<called>[\w$]++(?:\.[\w$-]++)*+(?:\.<(?:cl)?init>|\.(?=\())?)"
    r"(?:\(| \((?=[\w$]++\.java[:)]|Unknown Source))(?:[\w.@-]++/)?"
    r"(?:(?P<file>[\w$]++\.[a-z]++)|Unknown Source|Native Method|SourceFile|ProGuard)"
    r"(?::(?P<line>\d{1,7})|:-\d)?\)"
)
# Logback adds " ~[shop-1.2.jar:1.2]", and a tracker may leave quotes or code marks around it.
_JAR = r"(?: ?~?\[[^\[\]]{1,200}+\])?"
_FRAME = re.compile(rf"[^\w$]{{0,200}}+(?:at\s++)?{_CALL}{_JAR}\W*+$")
_AT_FRAME = re.compile(rf"(?<!\w)at\s{{1,9}}+{_CALL}{_JAR}")
# "java.io.IOException", "org.shop.Cart$EmptyError"
_THROWN = r"(?:[a-z][\w$]*+\.)++[A-Z][\w$]*(?:Exception|Error|Throwable|Failure)\b"
_ENDS_IN_ERROR = re.compile(rf"(?<![\w$.]){_THROWN}")
_ERROR = re.compile(
    rf"\W*+(?:(?:Caused by|Suppressed):? (?=[\w$.]++(?::|\s*+$))|Exception in thread \"|{_THROWN}"
    r"(?::|\s*+$)|(?:ERROR\] )?\S+\.java:\d++:(?: error:|\d++:? ))"
)
# "... 12 more", "... 3 common frames omitted"
_OMITTED = r"(?:\.\.\.|…) ?\d++ (?:more|common frames omitted)"
# Besides: a dump's locks, a wrapped frame's first word, and classes that are made at run time
_FILLER = re.compile(
    rf"\s*+(?:{_OMITTED}|- (?:locked|waiting (?:on|to lock)|parking to wait for) ++<|at\s*+$"
    r"|(?:at )?\S+(?:\$\$Lambda\S*\(|\(<generated>\)))"
)
_THREAD = re.compile(r'\s*+(?:"[^"]*+" .*\bprio=\d|java\.lang\.Thread\.State: )')
_BREAK = re.compile(rf"{_AT_FRAME.pattern}|{_OMITTED}|(?P<cause>(?:Caused by|Suppressed): )")
# Maven's "Cart.java:[12,5]"
_MAVEN_PLACE = re.compile(r"\.java:\[(\d{1,7}),(\d{1,7})\]")
# "lambda$total$0" is part of `total`, and "lambda$new$1" of a constructor.
_LAMBDA = re.compile(r"lambda\$(\w++)\$\w++")
_BLOCKS = {"new": "<init>", "": "<init>", "static": "<clinit>"}
_ANONYMOUS = re.compile(r"\$\d")
_LONGEST_LINE = 1000
_SHORTEST_RELOCATED = 3  # Names in a path. Fewer could be the ending of any package.


class Throwables(LineStacks):
    """An exception and its causes are one stack, whose innermost frame is the root cause's."""

    sign = re.compile(r"\.java(?::[\d\[]|\))|\((?:Unknown Source|Native Method|SourceFile)")
    opening = _AT_FRAME

    def may_be_in(self, text: str) -> bool:
        marks = (".java", "(Unknown Source", "(Native Method", "(SourceFile")
        return any(mark in text for mark in marks) and super().may_be_in(text)

    def restored(self, lines: list[str], text: str, without_prefixes: WithoutPrefixes) -> list[str]:
        lines = [_MAVEN_PLACE.sub(r".java:\1:\2", line).replace("#011", "\t") for line in lines]
        pieces = (_unflattened(line, is_title=not at) for at, line in enumerate(lines))
        return without_prefixes([piece for some in pieces for piece in some])

    def frame(self, lines: list[str], number: int) -> Frame | None:
        found = _FRAME.match(lines[number][:_LONGEST_LINE]) if "(" in lines[number] else None
        if not found or "." not in found["called"]:
            return None
        *package, owner, method = found["called"].split(".")
        if self._is_made_up(owner, method):
            return None
        file = found["file"] or f"{owner.partition('$')[0]}.java"
        line = int(found["line"] or 0) or None
        return Frame("/".join([*package, file]), line, _function(owner, method))

    def _is_made_up(self, owner: str, method: str) -> bool:
        return "$$" in owner or method.startswith("access$")

    def is_filler(self, line: str) -> bool:
        return bool(_FILLER.match(line) or ("$" in line and _FRAME.match(line)))

    def is_heading(self, line: str) -> bool:
        return bool(_THREAD.match(line))

    def is_error(self, line: str) -> bool:
        return bool(_ERROR.match(line))

    def is_cause(self, line: str) -> bool:
        """Such an error never stands in for a title."""
        return line.lstrip().startswith("Suppressed:")

    def read(self, lines: list[str], found: Stacks) -> None:
        """What was suppressed while cleaning up comes first, since the last stack counts most."""
        own = Stacks(errors=found.errors, causes=found.causes, texts=found.texts)
        super().read(lines, own)
        suppressed: list[list[Frame]] = []
        thrown: list[list[Frame]] = []
        chains: dict[int, list[Frame]] = {}  # The latest, by how far in its error stands.
        for stack, line in zip(own.tracebacks, self._errors_above(lines, own), strict=True):
            error = line.lstrip()
            depth = len(line) - len(error)
            if error.startswith("Caused by") and thrown:
                chains.get(depth, thrown[-1]).extend(stack)
            elif self.is_cause(error):
                suppressed.append(list(stack))
                if depth:  # Without indents, a later cause is more likely the main error's.
                    chains[depth] = suppressed[-1]
            else:
                thrown.append(list(stack))
                chains = {}
        found.tracebacks += map(tuple, suppressed + thrown)

    def _errors_above(self, lines: list[str], read: Stacks) -> Iterator[str]:
        """For each stack, the line of the last error since the stack before it, or else ""."""
        sizes, left, error = map(len, read.tracebacks), 0, ""
        for number in read.texts:
            if number in read.errors:
                error = lines[number]
            elif self.frame(lines, number):
                if not left:
                    yield error
                    left, error = next(sizes), ""
                left -= 1

    def words(self, frame: Frame) -> str:
        """The platform's own frames would only match namesakes, such as every `read`."""
        if language_for(".java").standard_path(frame.path):
            return ""
        names = (frame.function or "").replace("$", " ").split(".")
        # The issue has not said `Cart.Cart`, which is our name for its `Cart.<init>`.
        return ".".join(name for name in dict.fromkeys(names) if not name.startswith("<"))

    def defined_name(self, function: str) -> str | None:
        """`Cart$1.run` is `run()` in the bindings of whichever function holds it."""
        owner, _, method = function.rpartition(".")
        if not owner or method == "null":  # Java 8's name for a lambda inside another.
            return None
        if "$" in owner:
            return None if method.startswith("<") else f"{method}()"
        return function

    def fit(self, theirs: str, ours: str, shared: int, files: Container[str]) -> Fit | None:
        """The package must be ours, though a logger may shorten it, and a build may relocate it."""
        package, folders = theirs.split("/")[:-1], package_folders(ours)
        is_standard = language_for(ours).standard_path(theirs)
        if package and shared > len(package) >= len(folders):
            return Fit.SURE
        if is_standard:
            return None
        if not folders:  # Its folder does not say which package it has.
            return Fit.LIKELY
        is_shortened = len(package) == len(folders) and all(
            part in (folder, folder[0]) for part, folder in zip(package, folders, strict=True)
        )
        is_relocated = shared > len(folders) and shared >= _SHORTEST_RELOCATED
        return Fit.SURE if is_shortened or is_relocated else None


def _function(owner: str, method: str) -> str:
    """`Cart.Item.Item` for `Cart$Item.<init>`. An anonymous or local class keeps its number."""
    if inside := _LAMBDA.match(method):
        method = inside[1]
    method = _BLOCKS.get(method, method)
    if _ANONYMOUS.search(owner):
        return f"{owner}.{method}"
    names = owner.split("$")
    return ".".join([*names, names[-1] if method == "<init>" else method])


def _unflattened(line: str, *, is_title: bool) -> list[str]:
    """A stack on one line gets its lines back. A sentence that quotes one frame stays whole."""
    frames = list(_AT_FRAME.finditer(line)) if "(" in line else []
    if len(frames) < 2:
        lead = line[: frames[0].start()][-_LONGEST_LINE:] if frames and not is_title else ""
        if not _ENDS_IN_ERROR.search(lead):
            return [line]
    cuts = [0]
    for found in _BREAK.finditer(line):
        cuts += [found.start()] if found["cause"] else found.span()
    pieces = (line[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True))
    return [piece.strip() for piece in pieces if piece.strip()]
