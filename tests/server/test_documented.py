"""Every command, option, argument and field stands in its page of the manual."""

import asyncio
import dataclasses
import inspect
import re
from pathlib import Path

import click
import pytest

import grepo
from grepo.cli import grepo as cli
from grepo.mcp.server import build_server
from grepo.mcp.workspace import Workspace
from grepo.operations.replies import Status, Symbol

DOCS = Path(__file__).parents[2] / "docs"


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def section(page, heading):
    sections = dict(re.findall(r"^###? `?(.+?)`?\n(.*?)(?=^##|\Z)", read(page), re.M | re.S))
    assert heading in sections, f"docs/{page} has no section on {heading}"
    return with_options(sections[heading])


def with_options(text):
    """The options of a search stand in one table, to which each front end links."""
    return text + section("searching.md", "Options") if "searching.md#options)" in text else text


def missing(names, text):
    return [name for name in names if not re.search(rf"`{re.escape(name)}[ `=]", text)]


def fields(shape):
    return [field.name for field in dataclasses.fields(shape)]


@pytest.mark.parametrize("name", cli.list_commands(click.Context(cli)))
def test_commands_and_their_options(name):
    options = [option for option in cli.commands[name].params if isinstance(option, click.Option)]
    text = section("cli.md", f"grepo {name}") + section("cli.md", "Every command")

    assert missing([flag for option in options for flag in option.opts], text) == []
    assert [option.name for option in options if not option.help] == []


@pytest.mark.parametrize(("name", "shape"), [("status", Status), ("show", Symbol)])
def test_json_fields(name, shape):
    assert missing(fields(shape), section("cli.md", f"grepo {name}")) == []


def test_tools_and_their_arguments(tmp_path):
    server = build_server(Workspace([str(tmp_path)]), wait=30)

    for tool in asyncio.run(server.list_tools()):
        text = section("mcp.md", "Tools") + section("mcp.md", tool.name)
        assert missing(tool.input_schema["properties"], text) == []
    for prompt in asyncio.run(server.list_prompts()):
        assert missing([one.name for one in prompt.arguments], section("mcp.md", prompt.name)) == []


def test_the_python_api():
    public = [getattr(grepo, name) for name in grepo.__all__]
    names = [name for shape in public if dataclasses.is_dataclass(shape) for name in fields(shape)]
    _, *arguments = inspect.signature(grepo.Localizer.localize).parameters
    keywords = inspect.signature(grepo.Localizer).parameters
    api, answers = with_options(read("python-api.md")), read("answers.md")

    assert missing([*keywords, *arguments], api) == []
    assert missing(names, answers) == []
    assert missing(grepo.__all__, api + answers) == []
