"""Frames that come as data, written out as CPython prints them.

Sentry and Powertools have `{"type", "value", "stacktrace": {"frames"}}`, structlog and Airflow
`{"exc_type", "exc_value", "frames"}`, and AWS Lambda `{"errorType", "errorMessage", "stackTrace"}`.
"""

import json
import re

from grepo_indexer.languages.common.records import Value, records_in

_HAS_FRAMES = re.compile(r"""(?:frames|stackTrace)\\?["']++\s*+:\s*+\[""")
_PATH = ("abs_path", "absPath", "filename", "file")
_LINE = ("lineno", "lineNo", "line")
_FUNCTION = ("function", "name")
_CODE = ("context_line", "statement", "line")
_TYPE = ("exc_type", "errorType", "type")
_MESSAGE = ("exc_value", "errorMessage", "value")
_STACK = ("frames", "stackTrace", "stacktrace")
_COPIES = ("raw_stacktrace", "rawStacktrace")


def out_of_frame_data(text: str) -> str:
    """What else a record holds follows its tracebacks, as one line of a log."""
    if not _HAS_FRAMES.search(text):
        return text
    pieces, done = [], 0
    for start, end, record in records_in(text):
        tracebacks: list[str] = []
        rest = _without_stacks(record, tracebacks, may_nest=True)
        if tracebacks:
            others = [part for part in (rest if isinstance(rest, list) else [rest]) if part]
            logged = (json.dumps(part, ensure_ascii=False) for part in others)
            pieces += [text[done:start], *tracebacks, *logged]
            done = end
    return "\n".join([*pieces, text[done:]])


def _without_stacks(value: Value, tracebacks: list[str], may_nest: bool) -> Value:
    """Moves them to `tracebacks`, each cause before its effect. Empty fields are left out."""
    if isinstance(value, str) and may_nest and _HAS_FRAMES.search(value):  # A log within a log
        count = len(tracebacks)
        rests = [_without_stacks(record, tracebacks, False) for *_, record in records_in(value)]
        return rests if len(tracebacks) > count else value
    if isinstance(value, list):
        is_newest_first = any(isinstance(item, dict) and "is_cause" in item for item in value)
        items = value[::-1] if is_newest_first else value
        return [kept for item in items if (kept := _without_stacks(item, tracebacks, may_nest))]
    if not isinstance(value, dict):
        return value
    taken: tuple[str, ...] = ()
    if frames := _frames_of(value):
        error = ": ".join(filter(None, (_text(value, _TYPE), _text(value, _MESSAGE))))
        tracebacks.append("\n".join(["Traceback (most recent call last):", *frames, error]))
        taken = (*_STACK, *_COPIES, *_TYPE, *_MESSAGE)
    return {
        key: kept
        for key, field in value.items()
        if key not in taken and (kept := _without_stacks(field, tracebacks, may_nest))
    }


def _frames_of(exception: dict[str, Value]) -> list[str]:
    """From the outermost to the innermost."""
    stack = next(filter(None, map(exception.get, _STACK)), None)
    if isinstance(stack, dict):
        stack = stack.get("frames")
    frames = list(filter(None, map(_printed, stack))) if isinstance(stack, list) else []
    return frames[::-1] if "owns_gil" in exception else frames  # py-spy begins at the innermost.


def _printed(frame: Value) -> str:
    if isinstance(frame, str):
        return frame.rstrip() if frame.lstrip().startswith('File "') else ""
    if isinstance(frame, list):  # Lambda, up to Python 3.6
        frame = dict(zip(("file", "lineno", "function", "statement"), frame, strict=False))
    if not isinstance(frame, dict):
        return ""
    path, function = _text(frame, _PATH), _text(frame, _FUNCTION)
    line = next((found for found in map(frame.get, _LINE) if isinstance(found, int)), None)
    if not (function or line) or not ("." in path or path.startswith("<")):
        return ""
    place = f'  File "{path}"' + (f", line {line}" if line else "")
    place += f", in {function}" if function else ""
    code = _text(frame, _CODE) or _listed_line(frame.get("context"), line)
    return f"{place}\n    {code}" if code else place


def _listed_line(context: Value, line: int | None) -> str:
    """Sentry's API lists the lines around a frame as pairs: `[[132, "…"], [133, "…"]]`."""
    for pair in context if isinstance(context, list) else ():
        match pair:
            case [int(number), str(code)] if number == line:
                return code.strip()
    return ""


def _text(record: dict[str, Value], keys: tuple[str, ...]) -> str:
    texts = (found.strip() for found in map(record.get, keys) if isinstance(found, str))
    return next(filter(None, texts), "")
