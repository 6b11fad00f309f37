"""What the model knows of each line of a function. It sees no word, and no language's keywords."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import compress
from operator import methodcaller

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints, find
from grepo_indexer.languages import Language
from grepo_indexer.terms import phrase_hashes, tokenize_each
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Occurrences, Query, Usage

_LONGEST_LINE = 300
_MOST_CHARACTERS = 100_000  # Of an issue, for its phrases.
_REACH, _FADING = 6, 0.8
_AS_CODE = (Usage.QUOTED | Usage.CODE_LIKE | Usage.CALLED).value
_WORDS: dict[str, Callable[[Occurrences], float]] = {
    "any": lambda word: math.log1p(sum(word.counts) - 0.7 * word.counts[Part.TRACE]),
    "title": lambda word: word.counts[Part.TITLE] + word.counts[Part.HINT] > 0,
    "error": lambda word: word.counts[Part.ERROR] > 0,
    "written": lambda word: word.counts[Part.PROSE] > 0 and word.usage & _AS_CODE > 0,
    "whole": lambda word: word.usage & Usage.WHOLE.value > 0,
}
_PUNCTUATION: dict[str, Callable[[str], object]] = {
    # size = 1, a.b += c; but not f(size=1)
    "assigns": re.compile(r"[^(=]*+(?<![<>!])=(?!=)").match,
    # "return size", "if (a)"; but not "size = 1"
    "keyword": re.compile(r"[a-z]++ (?![-+*|]?=)").match,
    "compares": re.compile(r"==|!=| [<>]=? |&&|\|\|").search,  # a == b, a < b; but not List<T>
    "string": re.compile(r"[\"']").search,
    "number": re.compile(r"\d(?<!\w\d)").search,
    "subscript": re.compile(r"\[(?<=\w\[)").search,  # rows[0]
    "listed": methodcaller("endswith", ","),
    "closes": methodcaller("startswith", tuple(")]}")),
    "continues": methodcaller("endswith", tuple("([")),
}
_HAS_WORD = re.compile(r"\w")


class IssueWords:
    """An issue, in the form that lines are compared with."""

    def __init__(self, query: Query) -> None:
        self.terms: Ints = np.array(list(query.keywords), np.uint32)
        rows = [[weight(word) for weight in _WORDS.values()] for word in query.keywords.values()]
        self.weights: Floats = np.array(rows, np.float64).reshape(-1, len(_WORDS))
        words, _ = tokenize_each([query.issue.text[:_MOST_CHARACTERS]])
        self.triples = set(phrase_hashes(words, 3).tolist())
        self.frames = {frame.code for stack in query.issue.tracebacks for frame in stack} - {""}


def line_features(
    issue: IssueWords, language: Language, name: str, lines: Sequence[str]
) -> dict[str, Floats]:
    """A column for each feature, with a row for each line of the function `name`."""
    lines = [line[:_LONGEST_LINE] for line in lines]
    texts, rows = [line.strip() for line in lines], np.arange(len(lines))
    is_blank = np.array([not text for text in texts])
    header = language.header_length(lines)
    is_header = rows < header
    has_word = np.array([bool(_HAS_WORD.search(text)) for text in texts])
    is_aside = np.array(language.asides(lines)) & ~is_header & has_word
    is_code = has_word & ~is_header & ~is_aside
    columns = {
        "blank": is_blank,
        "header": is_header,
        "header_end": rows == header - 1,
        "aside": is_aside,
        "code": is_code,
        "frame": np.array([text in issue.frames for text in texts]),
        **_shape(lines, texts, is_code),
        **_shared_words(issue, name, texts, is_code),
    }
    return {feature: values.astype(np.float64) for feature, values in columns.items()}


def _shape(lines: Sequence[str], texts: list[str], is_code: Bools) -> dict[str, Floats | Bools]:
    count, done = max(int(is_code.sum()), 1), np.cumsum(is_code)
    code = np.flatnonzero(is_code)
    indents = np.array([len(lines[row]) - len(lines[row].lstrip()) for row in code.tolist()], int)
    depth, step = np.zeros(len(lines)), np.zeros(len(lines))
    depth[code] = np.unique(indents, return_inverse=True)[1]
    step[code[:-1]] = np.diff(indents)
    marks, code_texts = np.zeros((len(_PUNCTUATION), len(lines))), list(compress(texts, is_code))
    marks[:, code] = [list(map(bool, map(has, code_texts))) for has in _PUNCTUATION.values()]
    columns: dict[str, Floats | Bools] = dict(zip(_PUNCTUATION, marks, strict=True))
    return columns | {
        "length": np.log1p([len(text) for text in texts]) / 4 * is_code,
        "calls": np.log1p([text.count("(") for text in texts]) * is_code,
        "dots": np.log1p([text.count(".") for text in texts]) * is_code,
        "depth": np.log1p(depth),
        "opens_block": step > 0,
        "ends_block": step < 0,
        "ends_paragraph": np.array([*(not text for text in texts[1:]), False]),
        "position": done / count,
        "near_start": is_code / np.maximum(done, 1),
        "near_end": is_code / (count - done + 1),
    }


def _shared_words(
    issue: IssueWords, name: str, texts: list[str], is_code: Bools
) -> dict[str, Floats]:
    """A word counts less the more lines hold it, and little if it is in the function's name."""
    count = len(texts)
    words, rows = tokenize_each(texts)
    hits, terms = find(words, issue.terms)
    held = np.zeros((count, len(issue.terms)))
    held[rows[hits], terms] = 1
    is_in_name = (issue.terms[:, None] == tokenize_each([name])[0]).any(axis=1)
    apart = (1 - 0.5 * is_in_name) / np.sqrt(np.maximum(is_code @ held, 1))
    scores = held @ (issue.weights * apart[:, None])
    triples = phrase_hashes(words, 3).tolist()
    quoted = np.flatnonzero([triple in issue.triples for triple in triples])
    quoted = np.bincount(rows[quoted[rows[quoted] == rows[quoted + 2]]], minlength=count)
    lengths = np.bincount(rows, minlength=count)
    columns = {
        "quoted": np.log1p(quoted),
        "quoted_share": quoted / np.maximum(lengths - 2, 2),
        "shared_share": np.bincount(rows[hits], minlength=count) / (lengths + 1),
        "name_words": np.log1p(held @ is_in_name),
    }
    for kind, own in zip(_WORDS, scores.T, strict=True):
        columns[f"{kind}_words"] = np.log1p(own)
    leading = np.vstack([scores.T[:2], quoted])
    relative = np.minimum(leading / ((leading * is_code).max(axis=1, keepdims=True) + 0.5), 1)
    above, below = _from_above(relative), _from_above(relative[:, ::-1])[:, ::-1]
    for view, table in (("of_best", relative), ("above", above), ("below", below)):
        for kind, own in zip(("any", "title", "quoted"), table, strict=True):
            columns[f"{kind}_{view}"] = own
    return columns


def _from_above(values: Floats) -> Floats:
    """For each line, the best of the few before it, counting less with each line between."""
    best = np.zeros_like(values)
    for between in range(_REACH):
        faded = values[:, : -between - 1] * _FADING**between
        np.maximum(best[:, between + 1 :], faded, out=best[:, between + 1 :])
    return best
