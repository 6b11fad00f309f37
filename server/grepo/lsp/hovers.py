"""The text of a hover, as Markdown or plain."""

from collections.abc import Callable

from grepo.lsp.details import FEW, Description, Reaching
from grepo.lsp.escaping import markdown_code, markdown_prose, one_line
from grepo.lsp.marks import Spot
from grepo.lsp.suspects import Suspects
from grepo_model.results import short_symbols

_SHORT_ID = 8
_OF_ISSUE = "Tests like the issue"
_WITH = "likely changes with"
_NOT_YET = "Still reading its tests and commits."


def plain_hover(suspects: Suspects, spot: Spot, known: Description | None) -> str:
    result, count = spot.result, len(suspects.results)
    name = spot.name or result.path
    lines = [f"GREPO suspect #{result.rank} of {count}: {name} (score {result.score:.2f})"]
    lines += [f"  {reason.kind}: {reason.text}" for reason in result.reasons]
    if others := short_symbols(result.changes_with, result.path):
        lines.append(f"  {_WITH}: {', '.join(others)}")
    if known and known.tests:
        lines += ["", "Tests", *(f"  {t.name} ({t.path}:{t.start_line})" for t in known.tests)]
    if suspects.tests:
        lines += ["", _OF_ISSUE, *(f"  {test.command}" for test in suspects.tests[:FEW])]
    if known is None:
        lines += ["", _NOT_YET]
    elif known.commits:
        lines += ["", "Recent commits"]
        lines += [f"  {one.id[:_SHORT_ID]} {one.date} {one.subject}" for one in known.commits]
    return "\n".join(map(one_line, lines))


def markdown_hover(
    suspects: Suspects, spot: Spot, known: Description | None, uri: Callable[[str], str]
) -> str:
    """`uri` gives that of a path in the repository."""

    def link(test: Reaching) -> str:
        return f"[{markdown_code(test.name)}]({uri(test.path)}#L{test.start_line})"

    result, count = spot.result, len(suspects.results)
    name = markdown_code(spot.name or result.path)
    lines = [f"**GREPO suspect #{result.rank}** of {count}: {name} (score {result.score:.2f})"]
    lines += [f"- *{reason.kind}*: {markdown_prose(reason.text)}" for reason in result.reasons]
    if others := short_symbols(result.changes_with, result.path):
        lines.append(f"- *{_WITH}*: {', '.join(map(markdown_code, others))}")
    if known and known.tests:
        lines += ["", "**Tests**", *(f"- {link(test)}" for test in known.tests)]
    if suspects.tests:
        lines += ["", f"**{_OF_ISSUE}**"]
        lines += [f"- {markdown_code(test.command)}" for test in suspects.tests[:FEW]]
    if known is None:
        lines += ["", f"*{_NOT_YET}*"]
    elif known.commits:
        lines += ["", "**Recent commits**"]
        lines += [
            f"- `{one.id[:_SHORT_ID]}` {one.date} {markdown_prose(one.subject)}"
            for one in known.commits
        ]
    return "\n".join(lines)
