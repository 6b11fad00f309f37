"""What tells an issue of this code from one of other code, and a right folder from a wrong one."""

import math
import re
from collections.abc import Iterator

import numpy as np

from grepo_indexer.arrays import Bools, Floats, distinct
from grepo_indexer.terms import phrase_hashes, tokenize
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Usage
from grepo_model.signals.evidence import Evidence
from grepo_model.signals.mentions.tracebacks import Tracebacks

_TITLE = (Part.TITLE, Part.HINT)
_WRITTEN = (*_TITLE, Part.PROSE)
_AS_CODE = (Usage.QUOTED | Usage.CODE_LIKE | Usage.CALLED).value
_SEVERAL_WORDS = re.compile(r"[a-z](?:_[a-z]|[A-Z])")  # read_header, ReadError; but not read


def belonging(evidence: Evidence) -> dict[str, float]:
    """Of the whole snapshot, whatever part of it was searched."""
    corpus, matches = evidence.corpus, evidence.matches
    # A project's own name stands in the paths of most of its functions.
    in_paths = np.sqrt(corpus.functions_per_file @ matches.in_path / corpus.function_count)
    is_held = (np.bincount(matches.terms, minlength=len(in_paths)) > 0) | (in_paths > 0)
    is_written = matches.part_counts[:, _WRITTEN].sum(axis=1) > 0
    columns = {
        "size": math.log(corpus.function_count) / 4 - 2,
        "in_paths": float(in_paths.max(initial=0)),
        "written_in_paths": float(in_paths[is_written].max(initial=0)),
        "best_match": math.log1p(corpus.best(matches.bm25(matches.emphasis()))),
        "repeated_lacking": math.log1p(matches.part_counts[~is_held].sum(axis=1).max(initial=0)),
    }
    for name, parts in (("rarity", ()), ("title_rarity", _TITLE)):
        emphasis = matches.emphasis(*parts)
        columns[name] = float(emphasis @ matches.rarity / max(emphasis.sum(), 1e-6)) / 4
    for name, held in _kinds(evidence, is_held, is_written):
        columns[f"{name}_held"] = math.log1p(held.sum())
        columns[f"{name}_lacking"] = math.log1p((~held).sum())
    return columns


def _kinds(evidence: Evidence, is_held: Bools, is_written: Bools) -> Iterator[tuple[str, Bools]]:
    """For each kind of thing in the issue, which of them the code has too."""
    corpus, matches, query = evidence.corpus, evidence.matches, evidence.query
    is_whole = np.array([bool(it.usage & Usage.WHOLE.value) for it in matches.keywords], bool)
    yield "title_words", is_held[matches.part_counts[:, _TITLE].any(axis=1)]
    yield "identifiers", is_held[is_whole & is_written]
    yield "pasted_identifiers", is_held[is_whole & ~is_written]
    names = (it.text.rpartition(".")[2] for it in query.entities if it.usage & _AS_CODE)
    defined = [name in corpus.snapshot.named for name in names if _SEVERAL_WORDS.search(name)]
    yield "definitions", np.array(defined, bool)
    tokens = tokenize(query.queries.get(Part.TITLE, "").encode(errors="replace"))
    pairs = distinct(phrase_hashes(tokens.terms[~tokens.whole], 2))
    yield "title_pairs", np.bincount(corpus.pairs.find(pairs)[1], minlength=len(pairs)) > 0
    located, tracebacks = evidence.signal(Tracebacks).located, query.issue.tracebacks
    yield "frames", np.array([it in located for frames in tracebacks for it in frames], bool)
    paths = [corpus.paths.named_as(it.path)[1] > ("/" in it.path) for it in query.paths]
    yield "paths", np.array(paths, bool)


def narrowing(prior: Floats, searched: Bools, left_out: Bools) -> dict[str, float]:
    """How the functions that were searched stand to the others: by their best, and in number."""
    return {
        "best": float(prior[searched].max() - prior[left_out].max()),
        "functions": math.log(searched.sum() / left_out.sum()),
    }
