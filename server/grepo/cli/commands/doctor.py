"""`grepo doctor`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grepo.cli.options import (
    given_settings,
    json_option,
    model_option,
    repo_option,
    settings_options,
)
from grepo.operations.wording import count
from grepo_indexer.errors import GrepoError
from grepo_indexer.escapes import printable
from grepo_indexer.terminal import print_json, print_lines, styled

if TYPE_CHECKING:
    from grepo.cli.diagnosis import Finding, Value

_COLORS = {"ok": "green", "off": None, "pending": "yellow", "problem": "red"}


@click.command()
@model_option
@settings_options
@json_option
@repo_option
def doctor(model: Path | None, as_json: bool, repo: str) -> None:
    """Show the settings in effect, what is missing, and how to fix it.

    \b
      grepo doctor
      grepo doctor --thorough
    """
    from grepo.cli.diagnosis import Patient, examine, values

    patient = Patient(repo, given_settings() | {"model": model})
    findings, settings = list(dict.fromkeys(examine(patient))), values(patient)
    if as_json:
        print_json(
            {
                "findings": [finding._asdict() for finding in findings],
                "settings": [value._asdict() for value in settings],
            }
        )
    else:
        print_lines(_lines(findings, settings))
    if problems := [finding for finding in findings if finding.state == "problem"]:
        raise GrepoError(f"{count(len(problems), 'problem')}, first: {problems[0].text}")


def _lines(findings: list[Finding], settings: list[Value]) -> Iterator[str]:
    width, previous = max(len(finding.subject) for finding in findings), None
    for subject, state, text in findings:
        heading = styled(("" if subject == previous else subject).ljust(width), bold=True)
        yield f"{heading}  {styled(state.ljust(7), color=_COLORS[state])}  {printable(text)}"
        previous = subject
    if settings:
        yield ""
    for key, value, origin in settings:
        shown = "none" if value is None else json.dumps(value, ensure_ascii=False)
        yield f"{key} = {printable(shown)}  {styled(f'# {origin}', dim=True)}"
