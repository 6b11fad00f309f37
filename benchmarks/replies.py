"""How many tokens the MCP server's replies take by a real tokenizer, beside its own estimate.

    python benchmarks/replies.py path/to/django --tasks tasks.jsonl

Every issue is asked of the repository's `HEAD`. Every fourth is also asked with `top` 200, and its
first result is inspected.
"""

import json
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from tokenizers import Tokenizer

from clients import GREPO, McpClient
from grepo.mcp.answers.budget import estimate
from grepo_model.extras.hub import Hosted
from grepo_training.tasks.task import read_tasks
from harness import fresh_clone

tokenizer_option = click.option(
    "--tokenizer", default="openai-community/gpt2", show_default=True, help="Its model."
)


def token_counter(model: str) -> Callable[[str], int]:
    encode = Tokenizer.from_file(Hosted(model).download(["tokenizer.json"])).compile().encode
    return lambda text: len(encode(text).ids)


def replies(server: McpClient, issues: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, issue in enumerate(issues):
        yield "`localize_bug`", (reply := server.reply("localize_bug", issue=issue))
        if number % 4 == 0:
            symbol = "{path}::{name}".format_map(reply["structuredContent"]["results"][0])
            yield "With `top` 200", server.reply("localize_bug", issue=issue, top=200)
            yield "`inspect_symbol`", server.reply("inspect_symbol", symbol=symbol)
            yield "With `detailed`", server.reply("inspect_symbol", symbol=symbol, detailed=True)


def forms(reply: dict[str, Any]) -> tuple[str, str]:
    compact = json.dumps(reply["structuredContent"], ensure_ascii=False, separators=(",", ":"))
    return reply["content"][0]["text"], compact


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--tasks", type=click.Path(path_type=Path), required=True, help="Issues to ask.")
@tokenizer_option
def main(repository: str, tasks: Path, tokenizer: str) -> None:
    count_tokens = token_counter(tokenizer)
    issues = [task.problem_statement for task in read_tasks(tasks)]
    calls = defaultdict(list)
    with fresh_clone(repository) as (checkout, _):
        subprocess.run([*GREPO, "index", "--history", "1000"], cwd=checkout, check=True)
        with McpClient(checkout) as server:
            for call, reply in replies(server, issues):
                calls[call].append(reply)
    print("| Call | Replies | Text | Structured | Fewest results |\n" + "| --- " * 5 + "|")
    shares = []
    for call, found in calls.items():
        cells = []
        for texts in zip(*map(forms, found), strict=True):
            counts = list(map(count_tokens, texts))
            shares += [count / estimate(text) for count, text in zip(counts, texts, strict=True)]
            cells.append(f"{statistics.median(counts):,.0f} / {max(counts):,}")
        fewest = min(len(reply["structuredContent"].get("results", ())) for reply in found)
        print(f"| {call} | {len(found)} | {' | '.join(cells)} | {fewest or ''} |")
    print(f"\nThe counts are {min(shares):.0%} to {max(shares):.0%} of the estimates.")


if __name__ == "__main__":
    main()
