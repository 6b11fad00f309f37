"""What points from an issue at each text file, as the columns that its chance is made of."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints, distinct, run_starts
from grepo_indexer.languages import Role
from grepo_indexer.languages.common.unparsed import Purpose
from grepo_indexer.texts.files import TextFiles, text_role
from grepo_indexer.texts.words import hashes_of, path_hashes, words_of
from grepo_model.answer.text_files.mentions import Mention, mentions_in
from grepo_model.answer.text_files.quotations import Form, InCode, quotations_in
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query
from grepo_model.issue.stopwords import STOPWORDS

_MOST_HOLDERS = 10  # A phrase that more files hold says nothing of any.
_MOST_BY_WORDS = 30
_MOST_BY_QUOTES = 100
_WORKING = Purpose.UNKNOWN  # Up to here, the program runs on a file. The rest only repeats those.
_SHORTEST_RUN = 2  # Phrases in a row, outside quotes: four words.
_LEAST_AROUND_HOLES = 3  # Phrases of a message that a template has filled in.
_LONGEST_RUN = 20
_LEAST_COPIED, _COPIED = 20, 0.9  # The phrases, and the share of them, of a saved report.
# Programs, markup and translations are in none of these.
_GROUPS = {
    "settings": (Purpose.CONFIGURATION, Purpose.UNKNOWN, Purpose.SECRET),
    "documentation": (Purpose.DOCUMENTATION,),
    "data": (Purpose.DATA, Purpose.RECORD),
    "repeater": (Purpose.DOCUMENTATION, Purpose.DATA, Purpose.RECORD),
}


class Quote(NamedTuple):
    """Words in a row that a file seems to hold. Only its text can tell for sure."""

    worth: float
    words: list[bytes]
    form: Form
    part: Part
    is_whole: bool  # Whether the file holds what the issue has quoted there, but for holes.
    is_in_code: bool  # Or, for docs and the like, in a file that the program runs on.
    holders: int


class Candidate(NamedTuple):
    path: str
    mentions: list[Mention]
    quotes: list[Quote]  # The best first.
    columns: dict[str, float]


def find_candidates(
    files: TextFiles, query: Query, in_code: InCode, *, is_alone: bool
) -> list[Candidate]:
    """Those that it names or quotes. Where they are `alone`, with no code, shared words do too."""
    mentions = defaultdict(list)
    for mention in mentions_in(query, files.listing.other_paths):
        mentions[mention.path].append(mention)
    written = {mention.written for some in mentions.values() for mention in some}
    quotes = defaultdict(list)
    for file, quote in _quotes(files, query, written, in_code):
        quotes[files.paths[file]].append(quote)
    title = query.queries.get(Part.TITLE, "") + "\n" + query.queries.get(Part.HINT, "")
    telling = telling_words(title)
    shares = {
        "title_words": _shares(files, hashes_of(telling)),
        "path_words": _shares(files, path_hashes(title)),
    }
    paths = [*(path for path in mentions if path in files.purposes), *quotes]
    if is_alone:
        prose = hashes_of(telling_words(query.queries.get(Part.PROSE, "")))
        total = sum(shares.values(), _shares(files, prose))
        best = np.argsort(-total, kind="stable")[:_MOST_BY_WORDS]
        paths += (files.paths[file] for file in best[total[best] > 0])
    found = []
    for path in dict.fromkeys(paths):
        own = sorted(quotes.get(path, ()), key=lambda quote: -quote.worth)
        columns = _of_path(path, files.purposes[path]) | _of_mentions(mentions[path])
        columns |= _of_quotes(own) | {"alone": float(is_alone)}
        if (number := files.numbers.get(path)) is not None:
            columns |= {name: float(values[number]) for name, values in shares.items()}
        found.append(Candidate(path, mentions[path], own, columns))
    return found


def telling_words(text: str) -> list[bytes]:
    words = dict.fromkeys(words_of(text))
    return [word for word in words if len(word) > 2 and word.decode() not in STOPWORDS]


def _shares(files: TextFiles, hashes: Ints) -> Floats:
    """For each file, how much of these words it holds. Rare ones count for more."""
    hashes = distinct(hashes)
    holders, words = files.phrases.find(hashes)
    counts = np.bincount(words, minlength=len(hashes))
    weights = np.log1p(len(files.paths) / np.maximum(counts, 1))
    return np.bincount(holders, weights[words], len(files.paths)) / max(weights.sum(), 1)


def _quotes(
    files: TextFiles, query: Query, written: set[str], in_code: InCode
) -> Iterator[tuple[int, Quote]]:
    """Each run of rare phrases that one file holds."""
    quoted = quotations_in(query, written)
    holding, phrases = files.phrases.find(quoted.hashes)
    is_working = files.purposes_by_number[holding] <= _WORKING
    is_kept = is_working | ~_is_report(holding, quoted.forms[quoted.passages] > Form.NAME, phrases)
    rivals = (phrases[chosen] for chosen in (is_working, is_kept))
    working, everywhere = (np.bincount(it, minlength=len(quoted.hashes)) for it in rivals)
    holders = np.where(is_working, working[phrases], everywhere[phrases])
    kept = np.flatnonzero(is_kept & (holders <= _MOST_HOLDERS))
    kept = kept[np.lexsort((phrases[kept], holding[kept]))]
    holding, phrases, holders = holding[kept], phrases[kept], holders[kept]
    passages = quoted.passages[phrases]
    # A number for each file's hits in one passage, and then one that stays the same along a run.
    _, groups, held = np.unique(holding << 32 | passages, return_inverse=True, return_counts=True)
    firsts = run_starts((groups << 32) + phrases - np.arange(len(phrases)))
    counts, held = np.diff(firsts, append=len(phrases)), held[groups[firsts]]
    forms, sizes = quoted.forms[passages[firsts]], quoted.sizes[passages[firsts]]
    has_holes = (forms == Form.QUOTED) & (2 * held >= sizes) & (held >= _LEAST_AROUND_HOLES)
    is_whole = has_holes | ((held == sizes) & (forms <= Form.NAME))
    runs = np.flatnonzero(is_whole | (counts >= _SHORTEST_RUN))
    if not len(runs):
        return
    rarest = np.minimum.reduceat(holders, run_starts(groups))[groups[firsts]]
    worths = (np.minimum(counts, _LONGEST_RUN) + 2 * is_whole * (forms == Form.QUOTED)) / rarest
    runs = runs[np.argsort(-(worths * (1 + is_working[kept][firsts]))[runs], kind="stable")]
    spans = [phrases[firsts[run] :][: counts[run]][:_LONGEST_RUN] for run in runs[:_MOST_BY_QUOTES]]
    asked = distinct(np.concatenate(spans))
    is_shared = np.zeros(len(quoted.hashes), np.bool_)
    is_shared[asked] = in_code([quoted.phrase(number) for number in asked])
    for run, span in zip(runs, spans, strict=False):
        is_repeated = not is_working[kept[firsts[run]]] and working[span].all()
        is_in_code = bool(is_repeated or is_shared[span].all())
        yield (
            int(holding[firsts[run]]),
            Quote(
                float(worths[run]) / (1 + 3 * is_in_code),
                quoted.words[quoted.starts[span[0]] : quoted.starts[span[-1]]]
                + quoted.phrase(span[-1]),
                Form(forms[run]),
                Part(quoted.parts[passages[firsts[run]]]),
                bool(is_whole[run]),
                is_in_code,
                int(rarest[run]),
            ),
        )


def _is_report(holding: Ints, in_lines: Bools, phrases: Ints) -> Bools:
    """For each hit, whether its file holds nearly all of the issue: it is where that was saved."""
    held = np.bincount(holding, in_lines[phrases])
    return held[holding] >= max(_COPIED * in_lines.sum(), _LEAST_COPIED)


def _of_path(path: str, purpose: Purpose) -> dict[str, float]:
    columns = {name: float(purpose in purposes) for name, purposes in _GROUPS.items()}
    return columns | {"aside": float(text_role(path) is not Role.SOURCE)}


def _of_mentions(mentions: list[Mention]) -> dict[str, float]:
    if not mentions:
        return {}
    return {
        "namesakes": float(np.log(min(it.namesakes for it in mentions))),
        "named_in_title": any(it.part in (Part.TITLE, Part.HINT) for it in mentions),
        "named_in_words": any(it.part is not Part.CODE for it in mentions),
        "named_with_folder": any(it.has_folder for it in mentions),
        "innermost": any(it.is_innermost for it in mentions),
    }


def _of_quotes(quotes: list[Quote]) -> dict[str, float]:
    """Each column has its best quote, which counts for less the more files hold it."""
    columns: dict[str, float] = defaultdict(float)
    for quote in quotes:
        share, length = 1 / quote.holders, float(np.log(len(quote.words)))
        is_titled = quote.part in (Part.TITLE, Part.HINT)
        if quote.is_in_code:
            found = {"shared_with_code": share}
        elif quote.form is Form.NAME:
            found = {"name": share, "name_in_title": share * is_titled}
        else:
            found = {"whole_quote": share * quote.is_whole, quote.form.name.lower(): share * length}
        for name, value in found.items():
            columns[name] = max(columns[name], value)
    return columns
