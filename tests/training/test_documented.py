from pathlib import Path

import pytest

from grepo_training import eval_cli, train_cli

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [
    ("evaluation.md", "## Options", eval_cli.command),
    *(
        ("training.md", f"## `grepo-train {name}`", command)
        for name, command in train_cli.command.commands.items()
    ),
]


@pytest.mark.parametrize(("page", "heading", "command"), PAGES)
def test_every_option_is_in_the_manual(page, heading, command):
    section = (DOCS / page).read_text(encoding="utf-8").partition(heading)[2].partition("\n## ")[0]
    flags = [flag for option in command.params for flag in option.opts]
    assert [flag for flag in flags if f"| `{flag}" not in section] == []
