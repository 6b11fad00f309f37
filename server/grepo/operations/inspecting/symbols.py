"""One definition: its source, its neighbours in the graph, and its past."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

from grepo.operations.inspecting.recent_commits import with_merges_renamed
from grepo.operations.inspecting.spellings import find_as_written, from_root
from grepo.operations.inspecting.text_files import read_text_file, text_path
from grepo.operations.replies import CoChange, Definition, PastCommit, Place, Symbol
from grepo.operations.wording import split_lines
from grepo_indexer.errors import InputError
from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.reachability import reaching_tests
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history import WINDOW, History
from grepo_indexer.history.diffs.changes import How
from grepo_indexer.history.places import nodes_of, place_of
from grepo_indexer.history.timeline import Version
from grepo_indexer.index import Index
from grepo_indexer.languages.linker import Uses, Variable
from grepo_indexer.languages.parsed import Kind, Trait
from grepo_indexer.precise import Refined
from grepo_indexer.progress import Progress
from grepo_indexer.runs.traces.opening import Traces, open_traces

_MOST_CO_CHANGED = 20
_MOST_TRACED_TESTS = 20


def inspect_symbol(
    index: Index,
    history: History,
    symbol: str,
    at: str | None,
    progress: Progress,
    *,
    wait: bool = True,
    neighbours: bool = True,
) -> Symbol:
    """Recent commits are indexed first: without `wait`, only if few are missing.

    Without `neighbours`, a function or a class has only its place and its source.
    """
    snapshot = index.snapshot(at, progress=progress)
    place, asked = split_lines(from_root(symbol.strip(), index.repository))
    if path := text_path(snapshot, place, has_lines=bool(asked)):
        whole = read_text_file(index, snapshot.listing, path)
        _check_lines(path, asked, whole.end_line)
        return _range(whole, *asked) if asked[1:] else whole
    try:
        found = find_as_written(snapshot, place)
    except InputError as error:
        if not snapshot.unparsed:
            raise
        unread = f"indexing is not done, so {snapshot.unparsed:,} files were not searched"
        raise InputError(f"{error} ({unread}: ask again)") from None
    file = int(snapshot.file_of[found.owner if isinstance(found, Variable) else found])
    path, module = snapshot.paths[file], int(snapshot.modules[file])
    lines = index.sources(snapshot, [path]).get(path, "").split("\n")
    _check_lines(path, asked, snapshot.span(module)[1])
    if asked[1:]:
        owners = set(snapshot.files[file].owners()[asked[0] : asked[1] + 1].tolist()) - {0}
        touched = _places(snapshot, (module + owner for owner in owners))
        return replace(_range(_source(snapshot, module, lines), *asked), members=touched)
    if asked:
        found = snapshot.node_at(file, asked[0]) or module
    if isinstance(found, Variable):
        seen = _variable(Refined(index, snapshot), found, lines)
    elif not neighbours:
        return _source(snapshot, found, lines)
    else:
        traces = open_traces(index, snapshot.listing)
        commit = snapshot.listing.commit
        depth = history.depth(commit)
        if depth < WINDOW and (wait or history.is_at_hand(commit, WINDOW)):
            depth = WINDOW
        seen = _node(Refined(index, snapshot), traces, found, lines)
        seen = _with_past(seen, history, snapshot, found, depth, progress)
        seen = with_merges_renamed(index.repository, seen)
    if snapshot.unparsed:
        note = f"indexing is not done, so uses in {snapshot.unparsed:,} files are missing"
        return replace(seen, notes=(note, *seen.notes))
    return seen


def _check_lines(path: str, asked: tuple[int, ...], last: int) -> None:
    """A range may end past the file."""
    if asked and not 1 <= asked[0] <= last:
        raise InputError(f"{path} has no line {asked[0]}: choose one from 1 to {last}")
    if asked and asked[-1] < asked[0]:
        raise InputError(f"the range {asked[0]}-{asked[-1]} ends before it starts: swap the two")


def _range(file: Symbol, first: int, last: int) -> Symbol:
    last = min(last, file.end_line)
    source = _definitions(file.definitions[0].source.split("\n"), [(first, last)])
    return replace(file, kind="lines", start_line=first, end_line=last, definitions=source)


def _source(snapshot: Snapshot, node: int, lines: list[str]) -> Symbol:
    here, parent = _place(snapshot, node), int(snapshot.parents[node])
    is_module, own_lines = parent == node, lines[here.start_line - 1 : here.end_line]
    return Symbol(
        commit=snapshot.listing.commit,
        **asdict(here),
        signature="" if is_module else snapshot.language(node).signature(own_lines),
        definitions=_definitions(lines, snapshot.scope(node).spans),
        container=None if is_module else _place(snapshot, parent),
    )


def _node(edges: Edges, traces: Traces | None, node: int, lines: list[str]) -> Symbol:
    snapshot = edges.snapshot
    parent = int(snapshot.parents[node])
    used, links, bases = edges.users(node), edges.links(node), edges.bases(node)
    overridden = edges.overridden(node)
    accessed = Uses([], [], [])
    if snapshot.is_method(node) and snapshot.nodes["traits"][node] & Trait.PROPERTY:
        accessed = edges.uses(Variable(parent, snapshot.own_name(node)))
    reached_by = used._replace(readers=[*used.readers, *accessed.readers])
    callers, callees, tests = {*used.callers}, {*links.calls}, []
    if traces:
        place = place_of(snapshot, node)
        callers |= set(nodes_of(snapshot, traces.callers(place))) - set(reached_by.readers)
        callees |= set(nodes_of(snapshot, traces.callees(place))) - set(links.reads)
        tests = nodes_of(snapshot, traces.tests_of(place, _MOST_TRACED_TESTS))
    tests += reaching_tests(edges, node, reached_by)
    return replace(
        _source(snapshot, node, lines),
        members=_places(snapshot, snapshot.members(node)),
        bases=tuple(_place(snapshot, base) for base in dict.fromkeys(bases)),
        subclasses=_places(snapshot, used.subclasses),
        overrides=_places(snapshot, [] if overridden is None else [overridden]),
        overridden_by=_places(snapshot, edges.overriders(node)),
        callers=_places(snapshot, callers),
        possible_callers=_places(snapshot, set(used.possible_callers) - callers),
        callees=_places(snapshot, callees),
        readers=_places(snapshot, {*used.readers, *accessed.readers} - {node}),
        possible_readers=_places(snapshot, accessed.possible_readers),
        writers=_places(snapshot, accessed.writers),
        reads=_places(snapshot, set(links.reads) - set(bases)),
        tests=tuple(_place(snapshot, test) for test in dict.fromkeys(tests)),
    )


def _variable(edges: Edges, variable: Variable, lines: list[str]) -> Symbol:
    snapshot = edges.snapshot
    assignments = edges.variables(variable.name)[variable]
    used = edges.uses(variable)
    return Symbol(
        commit=snapshot.listing.commit,
        path=snapshot.path(variable.owner),
        name=variable.qualified(snapshot),
        kind="attribute" if snapshot.kinds[variable.owner] == Kind.CLASS else "variable",
        start_line=assignments[0][0],
        end_line=assignments[0][1],
        signature="",
        definitions=_definitions(lines, assignments),
        container=_place(snapshot, variable.owner),
        readers=_places(snapshot, used.readers),
        possible_readers=_places(snapshot, used.possible_readers),
        writers=_places(snapshot, set(used.writers) - {variable.owner}),
    )


def _with_past(
    found: Symbol, history: History, snapshot: Snapshot, node: int, depth: int, progress: Progress
) -> Symbol:
    timeline = history.timeline(snapshot, depth, progress)
    read, total = len(timeline.window), history.length(snapshot.listing.commit)
    notes = []
    if read < total:
        notes.append(
            f"history covers the last {read:,} of {total:,} commits: "
            "`grepo index --history all` indexes the older ones"
        )
    if gaps := timeline.window.incomplete:
        notes.append(f"this partial clone lacks files of {gaps:,} commits, so they may be missing")
    uncommitted = timeline.uncommitted.get(timeline.place(node))
    return replace(
        found,
        co_changed=tuple(
            CoChange(**asdict(_place(snapshot, other)), commits=count)
            for other, count in timeline.co_changed(node)[:_MOST_CO_CHANGED]
        ),
        commits=tuple(map(_past_commit, timeline.versions(node))),
        uncommitted=_change(uncommitted.how) if uncommitted else None,
        notes=tuple(notes),
    )


def _past_commit(version: Version) -> PastCommit:
    commit, origin = version.start, version.origin
    return PastCommit(
        id=commit.id,
        date=commit.date,
        subject=commit.subject,
        change=_change(version.how),
        moved_from=f"{origin.path}::{origin.name}".removesuffix("::") if origin else None,
        until=version.end,
        merged=tuple(message.partition("\n")[0] for _, message in commit.merged),
    )


def _change(how: How) -> str:
    return " and ".join(str(flag.name).lower() for flag in how)


def _definitions(lines: list[str], spans: Iterable[Sequence[int]]) -> tuple[Definition, ...]:
    return tuple(
        Definition(first, last, "\n".join(lines[first - 1 : last])) for first, last in spans
    )


def _places(snapshot: Snapshot, nodes: Iterable[int]) -> tuple[Place, ...]:
    source_before_tests = sorted(nodes, key=lambda node: (snapshot.roles[node], node))
    return tuple(_place(snapshot, node) for node in source_before_tests)


def _place(snapshot: Snapshot, node: int) -> Place:
    kind = Kind(snapshot.kinds[node]).name.lower()
    return Place(snapshot.path(node), snapshot.names[node], kind, *snapshot.span(node))
