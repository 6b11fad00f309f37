"""The LLM's order for the best results. It can neither add one nor drop one."""

from dataclasses import replace
from functools import partial
from typing import Any

from grepo_indexer.index import Index
from grepo_model.extras.llm import prompts
from grepo_model.extras.llm.asking import Asker
from grepo_model.extras.llm.backend import Unanswered
from grepo_model.extras.llm.fitting import block_texts
from grepo_model.issue.reader import Issue
from grepo_model.ranking.ranked import Ranking

TOP = 20
_MOST_LINES = 40


def rerank(asker: Asker, index: Index, ranking: Ranking, issue: Issue, notes: list[str]) -> Ranking:
    """The scores stay with the places, so that they still fall."""
    snapshot, top = ranking.snapshot, ranking.nodes[:TOP].tolist()
    if len(top) < 2:
        return ranking
    sources = index.sources(snapshot, dict.fromkeys(map(snapshot.path, top)))
    functions = []
    for node in top:
        first, last = snapshot.span(node)
        lines = sources.get(snapshot.path(node), "").split("\n")[first - 1 : last][:_MOST_LINES]
        functions.append("\n".join((snapshot.symbol(node), *filter(None, map(str.strip, lines)))))
    question, read = prompts.reranker(len(top)), partial(_order, len(top))
    try:
        order = asker.ask(question, read, block_texts(issue), functions)
    except Unanswered as error:
        notes.append(f"the LLM {error}, so the results are not reranked")
        return ranking
    nodes = ranking.nodes.copy()
    nodes[: len(top)] = ranking.nodes[order]
    return replace(ranking, nodes=nodes)


def _order(count: int, answer: dict[str, Any]) -> list[int] | None:
    """Those that it leaves out follow, in their order."""
    named = [n - 1 for n in answer["order"] if type(n) is int and 1 <= n <= count]
    return list(dict.fromkeys([*named, *range(count)])) if named else None
