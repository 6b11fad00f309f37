"""How often one `localize_bug` and one `inspect_symbol` show a line that the fix edits.

    python benchmarks/two_calls.py --tasks validation.jsonl.gz --repos repos

No LLM takes part: the issue has no hints, and each policy inspects the first results, whatever they
are. An edited line is one of a source file that the fix removes or replaces, or that new lines
follow. A task whose fix has none is left out. Tokens are those of both replies.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from difflib import SequenceMatcher
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import click
from mcp.types import CallToolResult

from grepo.engine import Engine
from grepo.mcp.answers.budget import DEFAULT_TOKENS, reply
from grepo.mcp.answers.inspection import Inspection
from grepo.mcp.answers.ranking import RankingAnswer
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES, language_for
from grepo_model.request import Request
from grepo_training.tasks.labels import source_patches
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.task import Task, read_tasks
from replies import forms, token_counter, tokenizer_option

# How many results are inspected, and whether `detailed`. The server teaches five, `detailed`.
POLICIES = ((0, False), (1, False), (3, False), (5, False), (3, True), (5, True), (10, True))
# `1. pkg/io.py::read (lines 1-9, score 0.4)`, `pkg/io.py::read (function, lines 1-9)`, `7|    pass`
TITLE_OR_LINE = re.compile(r"^(?:(\d+)\||(?:\d+\. )?([^\s:]+)\S* \((?:\w+, )?lines \d)", re.M)

Line = tuple[str, int]


class Outcome(NamedTuple):
    shows_edit: bool
    tokens: int


def edited_lines(repository: Repository, task: Task) -> Iterator[Line]:
    for path, steps in source_patches(task).items():
        with repository.blobs() as blobs:
            data = blobs.read(f"{task.base_commit}:{path}", MAX_FILE_BYTES) or b""
        before = after = language_for(path).normalize(data).decode()
        for step in steps:
            after = step.apply(after)
        old, new = before.split("\n"), after.split("\n")
        for tag, first, last, _, _ in SequenceMatcher(None, old, new).get_opcodes():
            rows = [first - 1] if tag == "insert" else range(first, last)
            kept = (row for row in rows if tag == "insert" or (tag != "equal" and old[row].strip()))
            yield from ((path, row + 1) for row in kept)


def lines_of_text(text: str) -> Iterator[Line]:
    path = ""
    for number, title in TITLE_OR_LINE.findall(text):
        path = title or path
        if number:
            yield path, int(number)


def lines_of_content(content: dict[str, Any]) -> Iterator[Line]:
    for one in content.get("results") or (content, *content.get("others", ())):
        yield from ((one["path"], line["line"]) for line in one.get("excerpt", ()))
        for part in one.get("definitions", ()):
            yield from ((one["path"], at) for at in range(part["start_line"], part["end_line"] + 1))


def conversations(engine: Engine, task: Task) -> Iterator[list[dict[str, Any]]]:
    """The replies that each policy gets."""

    def sent(result: CallToolResult) -> dict[str, Any]:
        return result.model_dump(by_alias=True)

    found = engine.localize(Request(task.problem_statement, at=task.base_commit))
    ranking = sent(reply(RankingAnswer(found, Path("/home/me/project")), DEFAULT_TOKENS))
    results = ranking["structuredContent"]["results"]
    symbols = [f"{result['path']}:{result['focus_lines'][0]}" for result in results]
    look_up = cache(partial(engine.inspect, at=task.base_commit))
    for number, detailed in POLICIES:
        asked = symbols[:number]
        yield [ranking, sent(Inspection(asked, detailed).reply(look_up))] if asked else [ranking]


@click.command(help=__doc__)
@click.option("--tasks", type=click.Path(path_type=Path), required=True)
@click.option("--repos", type=click.Path(path_type=Path), required=True)
@click.option("--only", multiple=True, help="Only this owner/name's tasks. Repeatable.")
@tokenizer_option
def main(tasks: Path, repos: Path, only: tuple[str, ...], tokenizer: str) -> None:
    count = cache(token_counter(tokenizer))
    chosen = [task for task in read_tasks(tasks) if not only or task.repo in only]
    outcomes: dict[tuple[int, int], list[Outcome]] = defaultdict(list)  # By policy and form.
    names: tuple[list[int], list[int]] = [], []
    for repo, own in groupby(sorted(chosen, key=lambda it: it.repo), lambda it: it.repo):
        with closing(Engine(find_repo(repos, repo))) as engine:
            for task in sorted(own, key=lambda it: it.created_at):
                if not (edited := set(edited_lines(engine.repository, task))):
                    continue
                for policy, replies in enumerate(conversations(engine, task)):
                    texts, contents = zip(*map(forms, replies), strict=True)
                    in_text = [line for text in texts for line in lines_of_text(text)]
                    in_content = [
                        line for it in replies for line in lines_of_content(it["structuredContent"])
                    ]
                    for form, (shown, sent) in enumerate(
                        ((in_text, texts), (in_content, contents))
                    ):
                        outcome = Outcome(not edited.isdisjoint(shown), sum(map(count, sent)))
                        outcomes[policy, form].append(outcome)
                listed = texts[0].partition("\nShortlist")[2].split("\n")[1:]
                rows = (row for row in listed if row.startswith("- "))
                names[0].append(sum(row.count(", ") + 1 for row in rows))
                files = replies[0]["structuredContent"]["shortlist"]
                names[1].append(sum(len(file["names"]) for file in files))
        count.cache_clear()
    print(f"{len(names[0])} of {len(chosen)} tasks. Tokens are the median / the most.\n")
    print("| Inspected | Text | Tokens | Structured | Tokens |\n" + "| --- " * 5 + "|")
    for policy, (number, detailed) in enumerate(POLICIES):
        cells = [f"{number or 'None'}{', `detailed`' * detailed}"]
        for hits, tokens in (zip(*outcomes[policy, form], strict=True) for form in (0, 1)):
            cells.append(f"{statistics.mean(hits):.0%}")
            cells.append(f"{statistics.median(tokens):,.0f} / {max(tokens):,}")
        print(f"| {' | '.join(cells)} |")
    for title, kept in zip(("text", "structured content"), names, strict=True):
        low, median, high = statistics.quantiles(kept)
        print(f"\nShortlisted names in the {title}: {median:.0f} (quartiles {low:.0f}, {high:.0f})")


if __name__ == "__main__":
    main()
