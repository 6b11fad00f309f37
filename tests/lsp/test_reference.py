"""Every command, argument, setting, state and capability stands in the protocol's page."""

import dataclasses
import re
from pathlib import Path
from typing import get_args

import pytest

from grepo.lsp import arguments, session
from grepo.lsp.workspace import repositories

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "editor-clients/PROTOCOL.md").read_text(encoding="utf-8")
SEARCHING = (ROOT / "docs/searching.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^###? `?(.+?)`?\n(.*?)(?=^#|\Z)", PAGE, re.M | re.S))
SHAPES = {
    "grepo.localizeIssue": arguments.Search,
    "grepo.localizeTest": arguments.RunOfTest,
    "grepo.localizeScript": arguments.RunOfFile,
    "grepo.restoreSuspects": arguments.Reply,
    "grepo.locateSuspect": arguments.Suspect,
    "grepo.describeSuspect": arguments.SuspectAt,
    "grepo.readRevision": arguments.FileAt,
    "grepo.readCommit": arguments.FileOfCommit,
    "grepo.explainSuspect": arguments.Suspect,
    "grepo.indexStatus": arguments.Where,
    "grepo.prepare": arguments.Where,
}


def missing(names, section):
    text = SECTIONS[section]
    if "(#grepolocalizetest)" in text:
        text += SECTIONS["grepo.localizeTest"]
    if "searching.md#options)" in text:
        text += SEARCHING.partition("## Options")[2].partition("\n## ")[0]
    return [name for name in names if f"`{name}`" not in text]


def test_commands(editor):
    offered = editor.handshake["capabilities"]["executeCommandProvider"]["commands"]

    assert offered == [heading for heading in SECTIONS if heading.startswith("grepo.")]


@pytest.mark.parametrize("command", SHAPES)
def test_arguments(command):
    assert missing(arguments.argument_names(SHAPES[command]), command) == []


def test_settings_and_states():
    assert len(session.FIELDS) == len(dataclasses.fields(session.Settings))
    assert missing([*session.FIELDS, *get_args(repositories.State)], "Settings") == []


def test_capabilities():
    code = "".join(file.read_text("utf-8") for file in Path(session.__file__).parent.rglob("*.py"))
    asked = re.findall(r'\.declared\(\s*"(.+?)"', code)
    in_camel_case = [re.sub("_(.)", lambda letter: letter[1].upper(), name) for name in asked]

    assert asked
    assert missing(in_camel_case, "Client capabilities") == []
