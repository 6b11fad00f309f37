"""The one-line texts: lenses, hints and messages."""

from grepo.lsp.escaping import inert, one_line
from grepo.lsp.marks import Spot
from grepo_model.results import Localization, Result

_LENS_CHARACTERS = 80
_FAILURE_CHARACTERS = 1000


def lens_title(result: Result) -> str:
    title = " · ".join([f"GREPO #{result.rank}", *(one.text for one in result.reasons[:1])])
    return inert(title, _LENS_CHARACTERS)


def hint(spot: Spot) -> str:
    """It names the function, because a list of diagnostics shows no code."""
    result = spot.result
    reason = "".join(f" ({reason.text})" for reason in result.reasons[:1])
    return one_line(f"Suspect #{result.rank}: {spot.name or result.path}{reason}")


def explanation(result: Result) -> str:
    reasons = "; ".join(inert(reason.text) for reason in result.reasons)
    name = inert(result.name or result.path)
    return f"GREPO #{result.rank}, {name}: {reasons or 'no direct evidence'}"


def summary(found: Localization, *, listed: bool, at: str | None) -> str:
    """`at` is the commit that its lines belong to, unless they are the working tree's."""
    notes = "".join(f" Note: {inert(note)}." for note in found.notes)
    if not found.results:
        return f"GREPO found no suspects.{notes}"
    first, count = found.results[0], len(found.results)
    line = f"{first.path}:{first.focus_lines[0]}" + (f" at {at[:12]}" if at else "")
    place = inert(f"{first.name or 'module code'} ({line})")
    has_all = listed and count > 1 and not at  # Today's files may lack some of a revision's.
    rest = f" The diagnostics list has all {count} suspects." if has_all else ""
    return f"GREPO #1 is {place}.{rest}{notes}"


def failure(message: str) -> str:
    return f"GREPO: {inert(message, _FAILURE_CHARACTERS)}"
