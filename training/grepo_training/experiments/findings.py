"""What an experiment found, as Markdown, JSON and a plot."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from matplotlib.figure import Figure

from grepo_indexer.storage.files import replace_file, replacing
from grepo_training.experiments.workbench import Workbench

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = [self.headings, ["---"] * len(self.headings), *self.rows]
        return f"## {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


@dataclass(frozen=True, slots=True)
class Findings:
    tables: Sequence[Table]
    figures: dict[str, Any]  # All that the tables show, unrounded, and more.
    draw: Callable[[Figure], None]


def write_findings(name: str, findings: Findings, bench: Workbench) -> str:
    """Returns the Markdown."""
    trained = bench.pools.part("train").summary()
    setting = {
        "split": bench.split,
        "recipe": asdict(bench.recipe),
        "seeds": bench.seeds,
        "training": trained,
        "validation_tasks": len(bench.pools.part("validation").entries),
        "test_tasks": len(bench.tested),
        "scored_tasks": len(bench.labels),
        "failures": {task.instance_id: each.reason for task, each in bench.failures.items()},
    }
    text = "\n".join(
        [
            f"# {name.capitalize()}\n",
            f"Split: {bench.split}. Protocol: {bench.recipe.protocol}. Seeds: {bench.seeds}. "
            f"For training: {trained['tasks']:,} tasks of {len(trained['repositories'])} "
            f"repositories. Of {len(bench.tested):,} test tasks, {len(bench.labels):,} count. "
            f"Tasks that could not be run: {len(bench.failures)}.\n",
            *(table.markdown() for table in findings.tables),
        ]
    )
    content = {"format": FORMAT, "experiment": name, **setting, **findings.figures}
    figure = Figure(figsize=(10, 4), layout="constrained")
    findings.draw(figure)
    replace_file(bench.folder / f"{name}.md", text.encode())
    replace_file(
        bench.folder / f"{name}.json", json.dumps(content, indent=1, default=asdict).encode()
    )
    with replacing(bench.folder / f"{name}.png") as draft:
        figure.savefig(draft, format="png", dpi=100)
    return text
