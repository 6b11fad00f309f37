"""The one-line texts: lenses, hints and messages."""

from grepo._lsp.escaping import inert, one_line
from grepo._lsp.marks import Spot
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


def summary(found: Localization, *, listed: bool) -> str:
    notes = "".join(f" Note: {inert(note)}." for note in found.notes)
    if not found.results:
        return f"GREPO found no suspects.{notes}"
    first, count = found.results[0], len(found.results)
    place = inert(f"{first.name or 'module code'} ({first.path}:{first.focus_lines[0]})")
    rest = f" The diagnostics list has all {count} suspects." if listed and count > 1 else ""
    return f"GREPO #1 is {place}.{rest}{notes}"


def failure(message: str) -> str:
    return f"GREPO: {inert(message, _FAILURE_CHARACTERS)}"
