"""The lines of a function that a fix most likely edits, or edits beside."""

from collections.abc import Mapping, Sequence

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_model.answer.excerpts import FOCUS_LINES

NEAR = 2  # A reader who is sent to a line also sees so many on each side.
_OWN_SHARE = 0.6  # What a line's own chance counts again, beside that of all that are near.
_WORTH_A_LINE = 0.03  # Of the chance.
_RUN_WEIGHT = 2.0  # Chosen on replayed fixes and planted faults of training repositories.
_SEEN_AT_ONCE = 10  # In a function of so many lines, one guess is enough.

# The terms of a softmax over a function's lines, from `benchmarks/focus_lines.py fit`.
WEIGHTS = {  # From 4,306 edited functions.
    "blank": -0.04,
    "header": -0.03,
    "header_end": 0.64,
    "aside": -0.46,
    "code": -0.56,
    "frame": 0.28,
    "assigns": 0.11,
    "keyword": -0.05,
    "compares": 0.16,
    "string": -0.04,
    "number": 0.16,
    "subscript": 0.19,
    "listed": -0.16,
    "closes": -0.37,
    "continues": -0.78,
    "length": 0.61,
    "calls": 0.37,
    "dots": 0.23,
    "depth": 0.07,
    "opens_block": 0.09,
    "ends_block": 0.23,
    "ends_paragraph": 0.13,
    "position": 0.25,
    "near_start": 0.19,
    "near_end": 0.5,
    "quoted": -0.02,
    "quoted_share": 0.99,
    "shared_share": 0.61,
    "name_words": -0.55,
    "any_words": 0.02,
    "title_words": 0.71,
    "error_words": 0.18,
    "written_words": 0.35,
    "whole_words": -0.21,
    "any_of_best": 0.93,
    "title_of_best": -0.04,
    "quoted_of_best": 0.15,
    "any_above": 0.52,
    "title_above": 0.31,
    "quoted_above": 0.2,
    "any_below": 0.3,
    "title_below": 0.07,
    "quoted_below": 0.56,
}


def likely_lines(
    features: Mapping[str, Floats],
    numbers: Ints,
    spans: Sequence[Sequence[int]],
    pointed: Sequence[int] = (),
    ran: Mapping[int, float] | None = None,
) -> list[int]:
    """Those `pointed` at, and then each time the line near which most of the chance is left.

    All are in one of the `spans`, which are the definitions of the function's name. If some lines
    `ran`, all are among those, and the more suspect the run makes one, the likelier it is.
    """
    scores = np.array(list(WEIGHTS.values())) @ np.array([features[name] for name in WEIGHTS])
    may_be_shown = features["code"] + features["header"]
    if ran:
        scores += _RUN_WEIGHT * np.array([ran.get(line, 0) for line in numbers.tolist()])
        may_be_shown = np.isin(numbers, list(ran)).astype(float)
    # Documentation is edited too, but that follows from the real change.
    left = np.exp(scores - scores.max()) * (1 - features["aside"])

    def best() -> tuple[int, float]:
        near = np.convolve(left, np.ones(2 * NEAR + 1))[NEAR:-NEAR] * may_be_shown
        row = np.argmax(near + _OWN_SHARE * left * may_be_shown)
        return int(numbers[row]), float(near[row])

    # A line's number may be another version's, and then often lands in documentation.
    is_empty = features["aside"] + features["blank"] > 0
    lines = [line for line in dict.fromkeys(pointed) if line not in numbers[is_empty]]
    lines = lines or [best()[0]]
    first, last = max(spans, key=lambda span: (span[0] <= lines[0] <= span[1], span[1] - span[0]))
    lines = [line for line in lines if first <= line <= last][:FOCUS_LINES] or [first]
    left *= (first <= numbers) & (numbers <= last)
    left /= left.sum() or 1
    while len(lines) < FOCUS_LINES and last - first >= _SEEN_AT_ONCE:
        left *= np.abs(numbers[:, None] - np.array(lines)).min(axis=1) > NEAR
        line, chance = best()
        if chance < _WORTH_A_LINE or line in lines:
            break
        lines.append(line)
    return lines
