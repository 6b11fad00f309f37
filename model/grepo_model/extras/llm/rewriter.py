"""The LLM as the paper's Extractor and Inferer, and as the one who sorts an issue into slots."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from grepo_indexer.terms import name_term, split
from grepo_model.extras.llm import prompts
from grepo_model.extras.llm.asking import Asker
from grepo_model.extras.llm.backends.backend import Unanswered
from grepo_model.extras.llm.fitting import block_texts, blocks_of
from grepo_model.issue.reader import Issue, Part
from grepo_model.issue.rewriter import Query, rewrite
from grepo_model.issue.sections import Slot
from grepo_model.request import Request

_T = TypeVar("_T")
_WORD = re.compile(r"[^\W\d]\w+")
# read, Reader.read, pkg/io, pkg/io::Reader.read
_ENTITY = re.compile(r"[\w./\\:-]*[^\W\d][\w./\\:-]*")
_LONGEST = 200


def rewrite_further(
    asker: Asker, request: Request, query: Query, notes: list[str]
) -> tuple[Query, list[str]]:
    """The rules' query with the LLM's additions, and all search phrases, the caller's first."""
    issue, report = query.issue, block_texts(query.issue)
    lacking: dict[str, list[str]] = defaultdict(list)

    def ask(what: str, question: prompts.Question, read: Callable[[Any], _T | None]) -> _T | None:
        try:
            return asker.ask(question, read, report)
        except Unanswered as error:
            lacking[str(error)].append(what)
            return None

    extracted = ask("entities", prompts.EXTRACTOR, partial(_extracted, issue))
    entities, keywords = extracted or ([], [])
    phrases = [
        *request.queries,
        *(ask("queries", prompts.INFERER, partial(_inferred, query)) or ()),
    ]
    if len(report) > 2 and issue.sections.keys() <= {Slot.OTHERS}:
        issue = ask("slots", prompts.sorter(len(report)), partial(_sorted, issue)) or issue
    for why, parts in lacking.items():
        notes.append(f"the LLM {why}, so the rules alone gave the {' and '.join(parts)}")
    return rewrite(issue, [*phrases, *keywords], [*request.entities, *entities]), phrases


def _extracted(issue: Issue, answer: dict[str, Any]) -> tuple[list[str], list[str]] | None:
    """A name that the issue lacks is made up, and would count as a mention."""
    named = _texts(answer["entities"], prompts.MOST_ENTITIES)
    names = (name.strip("`").removesuffix("()") for name in named)
    words = set(_WORD.findall(issue.text))
    entities = [
        name for name in names if _ENTITY.fullmatch(name) and {*_WORD.findall(name)} <= words
    ]
    given = _texts(answer["keywords"], prompts.MOST_KEYWORDS)
    keywords = [text for text in given if 0 < len(_WORD.findall(text)) <= 3]
    return (entities, keywords) if entities or keywords else None


def _inferred(query: Query, answer: dict[str, Any]) -> list[str] | None:
    """Sentences, unless not one of them has a keyword of the issue."""
    given = _texts(answer["queries"], prompts.MOST_QUERIES)
    phrases = [text for text in given if len(set(_WORD.findall(text))) > 1]
    parts = (part for word in _WORD.findall(" ".join(phrases)) for part in split(word)[0])
    # An issue in another language shares no word with good queries.
    is_related = not query.issue.title.isascii() or any(
        name_term(part) in query.keywords for part in parts
    )
    return phrases if phrases and is_related else None


def _sorted(issue: Issue, answer: dict[str, Any]) -> Issue:
    lines = list(issue.lines)
    for block, label in zip(blocks_of(issue), answer["slots"], strict=True):
        for position in block:
            if lines[position].part is not Part.TITLE:  # Under a template it has no slot either.
                lines[position] = replace(lines[position], slot=Slot(label))
    slots = dict.fromkeys(line.slot for line in lines)
    sections = {it: "\n".join(line.text for line in lines if line.slot is it) for it in slots}
    return replace(issue, lines=tuple(lines), sections=sections)


def _texts(given: object, most: int) -> list[str]:
    if not isinstance(given, list):
        raise TypeError
    texts = (" ".join(text.split()) for text in given if isinstance(text, str))
    return list(dict.fromkeys(text for text in texts if 0 < len(text) <= _LONGEST))[:most]
