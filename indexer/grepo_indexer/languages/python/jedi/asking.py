"""From chains to the places where Jedi is asked, and from its replies back to nodes."""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from typing import NamedTuple

from tree_sitter import Node

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.python.jedi.combined import Question
from grepo_indexer.languages.python.jedi.process import Jedi, Reply
from grepo_indexer.languages.python.linking.imports import Imports
from grepo_indexer.languages.python.parsing.chains import chain
from grepo_indexer.languages.python.parsing.scopes import base_nodes
from grepo_indexer.languages.python.parsing.syntax import Syntax
from grepo_indexer.languages.refiner import Copy, Targets

_PULSE_SECONDS = 0.2

_Sites = list[tuple[Question, tuple[int, int]]]


class Found(NamedTuple):
    """What Jedi made of one file."""

    targets: Targets
    modules: set[str]  # Paths without `.py` that it read, or looked for.


def ask(
    snapshot: Code,
    copy: Copy,
    questions: Iterable[tuple[str, Collection[Question]]],
    jobs: int,
) -> Generator[tuple[str, Found] | None, None, None]:
    """Each file's findings as they come, and None while none does, so that a caller can stop.

    `questions` are by path, and are taken only when a process is free for them.
    """
    imports = Imports(sorted(snapshot.listing.blobs), snapshot.listing.source_roots)
    waiting = iter(questions)
    with ExitStack() as stack:
        idle = [
            stack.enter_context(closing(Jedi(copy.tree, copy.tree.parent))) for _ in range(jobs)
        ]
        threads = stack.enter_context(ThreadPoolExecutor(jobs))
        for jedi in idle:
            stack.callback(jedi.kill)
        running: dict[Future[list[Reply]], tuple[Jedi, str, _Sites]] = {}
        while True:
            while idle and (request := next(waiting, None)):
                path, asked = request
                if not asked:
                    yield path, Found({}, set())
                    continue
                jedi, sites = idle.pop(), _sites(copy.read(path), asked)
                places = [place for _, place in sites]
                future = threads.submit(jedi.ask, path, imports.roots(path), places)
                running[future] = jedi, path, sites
            if not running:
                return
            for future in wait(running, _PULSE_SECONDS, FIRST_COMPLETED).done:
                jedi, path, sites = running.pop(future)
                idle.append(jedi)
                yield path, _findings(snapshot, sites, future.result())
            yield None


def _sites(source: bytes, questions: Collection[Question]) -> _Sites:
    """The line and column of the last name of each chain, wherever its node has it."""
    syntax = Syntax(source)
    sites = []
    for owner, node in _used(syntax):
        question = syntax.definitions[owner].name, chain(syntax, node)
        name = node.child_by_field_name("attribute") or node
        if question in questions and name.type == "identifier":
            row, column = name.start_point
            before = syntax.source[name.start_byte - column : name.start_byte]
            sites.append((question, (row + 1, len(before.decode(errors="replace")) + 1)))
    return sites


def _used(syntax: Syntax) -> Iterator[tuple[int, Node]]:
    for owner, headers in enumerate(syntax.headers):
        for header in headers:
            yield from ((owner, base) for base in base_nodes(header.node))
    yield from syntax.owned("callee")


def _findings(snapshot: Code, sites: _Sites, replies: list[Reply]) -> Found:
    """One chain may stand at several sites. It is known to lead elsewhere only if all do."""
    targets: dict[Question, dict[str, None]] = defaultdict(dict)
    unanswered = {question for question, _ in sites[len(replies) :]}
    for (question, _), reply in zip(sites, replies, strict=False):
        nodes = [_node(snapshot, *definition) for definition in reply.definitions]
        places = [f"{snapshot.path(n)}::{snapshot.names[n]}" for n in nodes if n is not None]
        targets[question] |= dict.fromkeys(sorted(places))
        if not reply.definitions:
            unanswered.add(question)
    findings = Found({}, {module for reply in replies for module in reply.modules})
    for (name, asked), found in targets.items():
        if found or (name, asked) not in unanswered:
            findings.targets.setdefault(name, {})[asked] = list(found)
            findings.modules.update(symbol.rpartition(".py::")[0] for symbol in found)
    return findings


def _node(snapshot: Code, path: str | None, line: int, name: str) -> int | None:
    """None for a definition outside the snapshot, or inside a function."""
    file = snapshot.file_numbers.get(path or "")
    node = None if file is None or not line else snapshot.node_at(file, line)
    return node if node is not None and snapshot.own_name(node) == name else None
