import re
from dataclasses import fields
from pathlib import Path

import click
import pytest

from grepo_training.cli import evaluate as eval_cli
from grepo_training.cli import train as train_cli
from grepo_training.recipe import Recipe

DOCS = Path(__file__).parents[2] / "training/docs"
PAGE_OF = dict.fromkeys(("prepare", "fit", "export"), "training.md")
PAGE_OF["experiment"] = "benchmark.md"
PAGE_OF["adapt"] = "adapting.md"
PAGE_OF |= dict.fromkeys(("record", "fit-runs"), "runs.md")
PAGE_OF |= dict.fromkeys(("leaders", "tune-encoder"), "encoder.md")
PAGES = [
    ("evaluation.md", "## Options", eval_cli.command),
    *(
        (PAGE_OF.get(name, "tasks.md"), f"## `grepo-train {name}`", command)
        for name, command in train_cli.command.commands.items()
    ),
]


def section_of(page, heading):
    return (DOCS / page).read_text(encoding="utf-8").partition(heading)[2].partition("\n## ")[0]


@pytest.mark.parametrize(("page", "heading", "command"), PAGES)
def test_every_option_is_in_the_manual(page, heading, command):
    section = section_of(page, heading)
    if "(README.md#shared-options)" in section:
        section += section_of("README.md", "## Shared options")
    rows = " ".join(line.split(" | ")[0] for line in section.splitlines() if line.startswith("| "))
    flags = {flag for one in command.params if isinstance(one, click.Option) for flag in one.opts}
    assert flags - set(re.findall(r"`(--[\w-]+)", rows)) == set()


def test_every_setting_of_a_recipe_is_in_the_manual():
    page = (DOCS / "recipes.md").read_text(encoding="utf-8")
    assert [field.name for field in fields(Recipe) if f"`{field.name}`" not in page] == []
