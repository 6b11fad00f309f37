"""What a caller or an LLM adds to an issue. It is a guess, and is never taken for the report."""

from collections.abc import Iterable

import numpy as np

from grepo_indexer.languages import without_suffix
from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import name_term, phrase_hashes
from grepo_indexer.texts.files import TextFiles
from grepo_indexer.texts.words import LONGEST_PHRASE, hashes_of, words_of
from grepo_model.answer.unsearched import paths_with
from grepo_model.issue.reader import paths_in
from grepo_model.ranking.ranked import Ranking
from grepo_model.results import Reason
from grepo_model.retrieval.corpus import Corpus

_MOST_SHOWN = 5
_LONGEST_SHOWN = 80


def reasons_for(ranking: Ranking, node: int) -> tuple[Reason, ...]:
    """The issue's own, and then those that only the hints give."""
    own = ranking.subgraph.evidence.reasons(node) if ranking.subgraph else {}
    for other in ranking.others:
        own = other.evidence.reasons(node) | own
    hinted = ranking.hinted.evidence.reasons(node) if ranking.hinted else {}
    # A test or commit is like the whole of a query, and a list of words mixes both sources.
    added = [
        Reason(reason.kind, f"by {ranking.hinter} hints: {reason.text}")
        for kind, reason in hinted.items()
        if (kind in ("mention", "message") and reason != own.get(kind))
        or (kind in ("text", "graph") and kind not in own)
    ]
    return (*own.values(), *added)


def unknown_entities(corpus: Corpus, entities: Iterable[str], files: TextFiles | None) -> list[str]:
    """A note on those that name nothing."""
    unknown = [text for text in dict.fromkeys(entities) if not _is_known(corpus, text)]
    unknown = [text for text in unknown if not (files and _is_in_text_files(files, text))]
    if not unknown:
        return []
    shown = ", ".join(" ".join(text.split())[:_LONGEST_SHOWN] for text in unknown[:_MOST_SHOWN])
    rest = f" and {len(unknown) - _MOST_SHOWN} more" if len(unknown) > _MOST_SHOWN else ""
    return [f"the code that was searched has no {shown}{rest}: check the names in `entities`"]


def _is_in_text_files(files: TextFiles, entity: str) -> bool:
    """As a file's path, or as words that one holds."""
    words = hashes_of(words_of(entity))[:LONGEST_PHRASE]
    path = "/" + entity.strip("` ").removeprefix("./").partition(":")[0]
    is_held = len(words) > 0 and len(files.phrases.find(phrase_hashes(words, len(words)))[0]) > 0
    return is_held or any(f"/{ours}".endswith(path) for ours in files.purposes)


def _is_known(corpus: Corpus, entity: str) -> bool:
    """`read`, `Reader.read`, `pkg.io`, `pkg/`, a file, `FILE::Reader.read` or a variable."""
    path, _, name = entity.strip().rpartition("::")
    files = paths_in(entity)
    if not all(corpus.files_ending_like(mention.path)[0] for mention in files):
        return False
    if files and not path:
        return True
    *owners, last = name.partition("(")[0].strip("`/ ").replace("/", ".").split(".")
    snapshot = corpus.snapshot

    def is_defined(name: str) -> bool:
        paths = map(without_suffix, paths_with(corpus, name))
        return name in snapshot.named or any(name in ours.split("/") for ours in paths)

    def is_spelt(name: str, fields: Field) -> bool:
        rows, _ = corpus.terms.find(np.array([name_term(name)], np.uint32))
        return bool((snapshot.postings[rows]["fields"] & int(fields)).any())

    classes = snapshot.named.get(owners[-1], ()) if owners and owners[-1][:1].isupper() else ()
    if classes and last in snapshot.named and not is_spelt(last, Field.ASSIGNED):
        lineage = {ancestor for node in classes for ancestor in corpus.edges.lineage(node)}
        return any(snapshot.parents[node] in lineage for node in snapshot.named[last])
    if not all(is_defined(owner) or is_spelt(owner, Field.CODE) for owner in owners[-1:]):
        return False
    return is_defined(last) or is_spelt(last, Field.ASSIGNED | Field.SIGNATURE)
