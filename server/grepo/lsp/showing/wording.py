"""Lenses, hints, messages and hovers. Text from issues and repositories stays text in all."""

import re

from grepo.lsp.showing.details import FEW, Description
from grepo.lsp.showing.suspects import LocatedSuspect, Suspects
from grepo.lsp.workspace.folders import Folders
from grepo.operations.replies import Place
from grepo.operations.wording import cut_end, short
from grepo_indexer.escapes import printable
from grepo_model.results import Localization, Result, short_symbols

_LENS_CHARACTERS = 80
_FAILURE_CHARACTERS = 1000
_SHORT_ID = 8
_LINE_CHARACTERS = 200
# What CommonMark, its autolinks or an editor's `$(icon)` could act on. An underscore inside a word
# does nothing, and stays bare, because Neovim shows each backslash.
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])")
_ADDRESS = re.compile(r"(\S*(?:://|www\.|\w@\w)\S*)")


def lens_title(result: Result) -> str:
    title = " · ".join([f"GREPO #{result.rank}", *(one.text for one in result.reasons[:1])])
    return _inert(title, _LENS_CHARACTERS)


def hint(suspect: LocatedSuspect) -> str:
    """It names the function, because a list of diagnostics shows no code."""
    result = suspect.result
    reason = "".join(f" ({reason.text})" for reason in result.reasons[:1])
    return _one_line(f"Suspect #{result.rank}: {suspect.name or result.path}{reason}")


def explanation(result: Result) -> str:
    reasons = "; ".join(_inert(reason.text) for reason in result.reasons)
    name = _inert(result.name or result.path)
    return f"GREPO #{result.rank}, {name}: {reasons or 'no direct evidence'}"


def summary(found: Localization, *, listed: bool, at: str | None) -> str:
    """`at` is the commit that its lines belong to, unless they are the working tree's."""
    notes = "".join(f" Note: {_inert(note)}." for note in found.notes)
    if not found.results:
        return f"GREPO found no suspects.{notes}"
    first, count = found.results[0], len(found.results)
    line = f"{first.path}:{first.focus_lines[0]}" + (f" at {short(at)}" if at else "")
    place = _inert(line if first.kind == "file" else f"{first.name or 'module code'} ({line})")
    has_all = listed and count > 1 and not at  # Today's files may lack some of a revision's.
    rest = f" The diagnostics list has all {count} suspects." if has_all else ""
    return f"GREPO #1 is {place}.{rest}{notes}"


def failure(message: str) -> str:
    return f"GREPO: {_inert(message, _FAILURE_CHARACTERS)}"


def hover_text(
    suspects: Suspects, suspect: LocatedSuspect, known: Description | None, links: Folders | None
) -> str:
    """It is Markdown, with links through these folders. Without them it is plain text."""
    item, strong, slanted = ("- ", "**{}**".format, "*{}*".format) if links else ("  ", str, str)
    code, prose = (_markdown_code, _markdown_prose) if links else (str, str)

    def link(test: Place) -> str:
        if links:
            return f"[{code(test.name)}]({links.uri(suspects.root / test.path)}#L{test.start_line})"
        return f"{test.name} ({test.path}:{test.start_line})"

    def section(title: str, rows: list[str]) -> list[str]:
        return ["", strong(title), *(item + row for row in rows)] if rows else []

    result, count = suspect.result, len(suspects.results)
    title, name = strong(f"GREPO suspect #{result.rank}"), code(suspect.name or result.path)
    lines = [f"{title} of {count}: {name} (score {result.score:.2f})"]
    lines += [f"{item}{slanted(reason.kind)}: {prose(reason.text)}" for reason in result.reasons]
    if others := short_symbols(result.changes_with, result.path):
        lines.append(f"{item}{slanted('likely changes with')}: {', '.join(map(code, others))}")
    if known is not None:  # A hover shows a dozen lines, so what every suspect has comes last.
        commits = [f"{code(c.id[:_SHORT_ID])} {c.date} {prose(c.subject)}" for c in known.commits]
        lines += section("Recent commits", commits) + section("Tests", list(map(link, known.tests)))
    lines += section("Tests like the issue", [code(test.command) for test in suspects.tests[:FEW]])
    if known is None:
        lines += ["", slanted("Still reading its tests and commits.")]
    return "\n".join(lines if links else map(_one_line, lines))


def _markdown_prose(text: str) -> str:
    """An address becomes code, as no escape keeps every renderer from making it a link."""
    pieces = enumerate(_ADDRESS.split(_one_line(text)))
    return "".join(
        _markdown_code(one) if at % 2 else _MARKUP.sub(r"\\\g<0>", one) for at, one in pieces
    )


def _markdown_code(text: str) -> str:
    text = _one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _inert(text: str, limit: int = _LINE_CHARACTERS) -> str:
    """VS Code reads `[label](command:…)` in a message, and `$(icon)` in a lens."""
    return _one_line(text, limit).replace("](", "] (").replace("$(", "$ (")


def _one_line(text: str, limit: int = _LINE_CHARACTERS) -> str:
    return cut_end(printable(text), limit)
