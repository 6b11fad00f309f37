"""Whether a language's definitions are those that an independent reader finds, and how fast.

    python benchmarks/definitions.py path/to/checkout --language go

The reader is Universal Ctags, unless `--reader` gives a command that takes paths on its input and
prints a line for each definition: its path, its own name and the line of that name, with tabs
between. Those in `benchmarks/readers/` use the language's own compiler.

Two agree if file and name are the same, and their line is in our span. What they find inside one of
our functions is part of it for us, and is counted apart.
"""

import json
import shlex
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click
from tree_sitter import Parser

from grepo_indexer.languages import Role, language_for, language_of, role_of
from grepo_indexer.languages.common.language import QueriedLanguage
from grepo_indexer.languages.parsed import Kind, ParsedFile

_KINDS = {"function", "func", "method", "methodSpec", "singletonMethod", "class", "struct"}
_KINDS |= {"interface", "union", "enum", "module", "type", "talias", "annotation"}
_Theirs = dict[str, list[tuple[str, int]]]


def by_ctags(checkout: Path, paths: list[str]) -> Iterator[tuple[str, str, int]]:
    command = ["ctags", "--output-format=json", "--fields=+n", "--extras=-{anonymous}", "-L", "-"]
    for tag in map(json.loads, output_of(command, checkout, paths)):
        if tag.get("kind") in _KINDS:
            yield tag["path"], tag["name"], tag["line"]


def output_of(command: list[str], checkout: Path, paths: list[str]) -> list[str]:
    given = "".join(f"{path}\n" for path in paths)
    done = subprocess.run(command, cwd=checkout, input=given, stdout=subprocess.PIPE, text=True)
    done.check_returncode()
    return done.stdout.splitlines()


def compare(ours: dict[str, ParsedFile], theirs: _Theirs, shown: int) -> None:
    agreed, nested, missed, extra = 0, 0, [], []
    for path, file in ours.items():
        owners, seen = file.owners(), {0}
        nodes = defaultdict(list)
        for node, name in enumerate(file.own_names):
            nodes["".join(name.split())].append(node)
        for name, line in theirs[path]:
            same = [
                node
                for node in nodes["".join(name.split())]
                if any(first <= line <= last for first, last in file.scopes[node].spans)
            ]
            seen.update(same)
            if same:
                agreed += 1
            elif file.nodes["kind"][owners[min(line, len(owners) - 1)]] == Kind.FUNCTION:
                nested += 1
            else:
                missed.append(f"{path}:{line} {name}")
        unseen = sorted(set(range(len(file.names))) - seen)
        extra += [f"{path}:{file.scopes[it].spans[0][0]} {file.names[it]}" for it in unseen]
    total = sum(len(file.names) - 1 for file in ours.values())
    print(f"Of their {agreed + len(missed):,}, we have {agreed / (agreed + len(missed)):.1%}")
    print(f"Of our {total:,}, they have {1 - len(extra) / total:.1%}")
    print(f"They have {nested:,} more inside our functions")
    for side, lines in (("Only theirs", missed), ("Only ours", extra)):
        for text in lines[:: max(len(lines) // max(shown, 1), 1)][:shown]:
            print(f"{side}: {text}")


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--language", "names", multiple=True, required=True, help="Its name in results.")
@click.option("--reader", help="A command, which is run in the checkout.")
@click.option("--show", default=0, help="So many differences of each side.")
def main(checkout: Path, names: tuple[str, ...], reader: str | None, show: int) -> None:
    ours, bare, whole = {}, 0.0, 0.0
    for path in output_of(["git", "-c", "core.quotePath=off", "ls-files"], checkout, []):
        language = language_of(path)
        if not isinstance(language, QueriedLanguage) or language.name not in names:
            continue
        data = (checkout / path).read_bytes() if (checkout / path).is_file() else b""
        if role_of(path) is Role.SOURCE and not language.why_skipped(data):
            language.parse(b"")  # Compiles its queries.
            start = time.process_time()
            Parser(language.grammar.language).parse(language.grammar.prepared(data))
            bare += (middle := time.process_time()) - start
            ours[path] = language_for(path).parse(language.normalize(data))
            whole += time.process_time() - middle
    clean = sum(file.clean for file in ours.values())
    print(f"{len(ours):,} files, {clean:,} with no error; {whole / bare:.1f}x bare, {bare:.1f} s")
    theirs: _Theirs = defaultdict(list)
    if reader:
        for text in output_of(shlex.split(reader), checkout, list(ours)):
            path, name, line = text.split("\t")
            theirs[path].append((name, int(line)))
    else:
        for path, name, number in by_ctags(checkout, list(ours)):
            theirs[path].append((name, number))
    compare(ours, theirs, show)


if __name__ == "__main__":
    main()
