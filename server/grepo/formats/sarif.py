"""An answer as SARIF 2.1.0, which code scanning and editors' viewers read."""

import hashlib
import os
import re
from typing import Any
from urllib.parse import quote

from grepo import __version__
from grepo.formats.essentials import first_line, name_of, strongest_reasons
from grepo_indexer.escapes import encodable, printable
from grepo_model.results import Localization, Result

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_EXPLANATION = (
    "The fix of a bug report or of a failing test may change this code. "
    "That is a guess, and no defect was found in it. The score is the chance that it is right."
)
_RULE = {
    "id": "suspect",
    "name": "Suspect",
    "shortDescription": {"text": "A fix may change this code"},
    "fullDescription": {"text": _EXPLANATION},
    "help": {"text": _EXPLANATION},
    "defaultConfiguration": {"level": "note"},
}
_KINDS = {"function": "function", "class": "type", "module": "module"}


def sarif_log(found: Localization) -> dict[str, Any]:
    notes = [{"level": "note", "message": _message(note)} for note in found.notes]
    run = {
        "tool": {"driver": {"name": "GREPO Localizer", "version": __version__, "rules": [_RULE]}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": list(map(_result, found.results)),
        "properties": {"commit": found.commit},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(result: Result) -> dict[str, Any]:
    reasons = "; ".join(it.text for it in strongest_reasons(result, len(result.reasons)))
    text = f"{name_of(result)} is suspect {result.rank}, with a score of {result.score:.2f}"
    location = _location(result, first_line(result))
    if result.name:
        name = {"fullyQualifiedName": encodable(result.name), "kind": _KINDS[result.kind]}
        location["logicalLocations"] = [name]
    symbol = encodable(f"{result.path}::{result.name}")
    return {
        "ruleId": _RULE["id"],
        "ruleIndex": 0,
        "level": "note",
        "rank": round(100 * min(max(result.score, 0), 1), 2),
        "message": _message(f"{text}: {reasons}." if reasons else f"{text}."),
        "locations": [location],
        "relatedLocations": [
            {"id": number, **_location(result, line), "message": {"text": "Read this line too."}}
            for number, line in enumerate(result.focus_lines[1:], 1)
        ],
        "partialFingerprints": {"symbol/v1": hashlib.sha256(symbol.encode()).hexdigest()},
    }


def _location(result: Result, line: int) -> dict[str, Any]:
    file = {"uri": quote(os.fsencode(result.path)), "uriBaseId": "%SRCROOT%"}
    place: dict[str, Any] = {
        "artifactLocation": file,
        "region": {"startLine": line, "endLine": line},
    }
    if result.start_line < result.end_line:  # A context must be more than its region.
        place["contextRegion"] = {"startLine": result.start_line, "endLine": result.end_line}
    return {"physicalLocation": place}


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF makes a link of `[a](b)`, and a placeholder of `{0}`."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}
