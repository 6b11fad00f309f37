"""The fast resolver's precision and recall, with Jedi as the reference.

    python benchmarks/resolver.py path/to/django path/to/pytest path/to/sphinx

Both resolve a seeded sample of the calls in each repository's own code, tests left out.
"""

import os
import random
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.languages import Role, role_of
from grepo_indexer.languages.python.jedi.asking import ask
from grepo_indexer.languages.python.jedi.combined import Question
from grepo_indexer.languages.python.linking.resolver import Resolver, ValueKind
from grepo_indexer.precise.mirror import mirror

_CALLS_PER_FILE = 25  # Most of Jedi's time goes into a file's first few calls.


def sample(snapshot: Snapshot, size: int, seed: int) -> dict[str, list[Question]]:
    """A call is a chain such as `self.reader.read` in one node, however often it stands there."""
    chance = random.Random(seed)
    paths = [path for path in snapshot.paths if role_of(path) is Role.SOURCE]
    chosen = {}
    for path in chance.sample(paths, len(paths)):
        parsed = snapshot.files[snapshot.file_numbers[path]]
        scopes = zip(parsed.names, parsed.scopes, strict=True)
        calls = [(name, call) for name, scope in scopes for call in scope.calls if call[-1] != ")"]
        if count := min(len(calls), _CALLS_PER_FILE, size):
            chosen[path] = chance.sample(calls, count)
            size -= count
    return chosen


def compare(index: Index, size: int, seed: int, is_verbose: bool) -> Counter[str]:
    snapshot = index.snapshot("HEAD")
    fast, questions = Resolver(snapshot), sample(snapshot, size, seed)
    counts: Counter[str] = Counter()
    with mirror(index.sources(snapshot, snapshot.paths).items(), "Jedi") as copy:
        found = list(filter(None, ask(snapshot, copy, questions.items(), jobs=1)))
    for path, findings in found:
        for name, chain in questions[path]:
            node = snapshot.lookup(snapshot.file_numbers[path], name)
            assert node is not None
            value = fast.evaluate(node, chain)
            is_found = value and value.kind in (ValueKind.FUNCTION, ValueKind.CLASS)
            ours = snapshot.symbol(value.node) if value and is_found else None
            jedi = findings.targets.get(name, {}).get(chain)  # Empty: outside the repository.
            counts["calls"] += 1
            counts["agreed"] += ours in (jedi or ())
            counts["checked"] += ours is not None and jedi is not None
            counts["unchecked"] += ours is not None and jedi is None
            counts["neither"] += value is None and jedi is None
            counts["jedi"] += bool(jedi)
            if is_verbose and (jedi or (ours and jedi is not None)) and ours not in (jedi or ()):
                click.echo(f"{snapshot.symbol(node)} {chain}: {ours}, Jedi {jedi}", err=True)
    return counts


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part}/{whole})" if whole else "-"


@click.command(help=__doc__)
@click.argument("repositories", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--calls", default=1000, show_default=True, help="From each repository.")
@click.option("--seed", default=0, show_default=True)
@click.option("--verbose", is_flag=True, help="Print each disagreement on stderr.")
def main(repositories: tuple[Path, ...], calls: int, seed: int, verbose: bool) -> None:
    print("| Repository | Commit | Calls | Precision | Recall | Fast resolver alone | Neither |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    with TemporaryDirectory() as scratch:
        os.environ["GREPO_INDEX_DIR"] = scratch
        for repository in repositories:
            with closing(Index(repository)) as index:
                counts = compare(index, calls, seed, verbose)
                commit = index.repository.resolve("HEAD")[:10]
            precision = share(counts["agreed"], counts["checked"])
            recall = share(counts["agreed"], counts["jedi"])
            cells = (
                repository.name,
                commit,
                counts["calls"],
                precision,
                recall,
                counts["unchecked"],
                counts["neither"],
            )
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
