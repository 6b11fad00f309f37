from dataclasses import fields
from pathlib import Path

import click
import pytest

from grepo_training.cli import evaluate as eval_cli
from grepo_training.cli import train as train_cli
from grepo_training.recipe import Recipe

DOCS = Path(__file__).parents[2] / "docs"
PAGE_OF = dict.fromkeys(("prepare", "fit", "export"), "training.md")
PAGE_OF["experiment"] = "benchmark.md"
PAGE_OF["adapt"] = "adapting.md"
PAGES = [
    ("evaluation.md", "## Options", eval_cli.command),
    *(
        (PAGE_OF.get(name, "tasks.md"), f"## `grepo-train {name}`", command)
        for name, command in train_cli.command.commands.items()
    ),
]


@pytest.mark.parametrize(("page", "heading", "command"), PAGES)
def test_every_option_is_in_the_manual(page, heading, command):
    section = (DOCS / page).read_text(encoding="utf-8").partition(heading)[2].partition("\n## ")[0]
    rows = " ".join(line.split(" | ")[0] for line in section.splitlines() if line.startswith("| "))
    options = [option for option in command.params if isinstance(option, click.Option)]
    assert [flag for option in options for flag in option.opts if f"`{flag}" not in rows] == []


def test_every_setting_of_a_recipe_is_in_the_manual():
    page = (DOCS / "recipes.md").read_text(encoding="utf-8")
    assert [field.name for field in fields(Recipe) if f"`{field.name}`" not in page] == []
