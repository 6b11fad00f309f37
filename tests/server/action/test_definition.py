"""`action.yml`, and the workflows that the manual gives for it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from grepo.triage.findings import SURE

ROOT = Path(__file__).parents[3]
IS_REQUIRED = os.environ.get("GREPO_TEST_TOOLS") == "required"  # A fixture clears it later.
WORKFLOWS = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"), re.S)


@pytest.fixture
def lint(make_repo):
    if not IS_REQUIRED and not shutil.which("actionlint"):
        pytest.skip("needs actionlint: run .ci/tools")

    def run(workflows):
        files = {f".github/workflows/{n}.yml": text for n, text in enumerate(workflows)}
        repo = make_repo(files | {"action.yml": (ROOT / "action.yml").read_bytes()})
        done = subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, text=True)
        return done.stdout + done.stderr

    return run


def test_the_manuals_workflows_pass_actionlint(lint):
    local = [text.replace("OWNER/grepo-localizer@REF", "./") for text in WORKFLOWS]

    assert len(local) == 2
    assert lint(local) == ""
    assert '"juint" is not defined' in lint([text.replace("junit:", "juint:") for text in local])


def test_its_steps_pass_actionlint(lint, definition):
    """That reads an action's inputs but not its steps, so they are given as a workflow's."""
    inputs = {name: it | {"type": "string"} for name, it in definition["inputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": definition["runs"]["steps"]}
    workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"all": job}})

    assert lint([workflow]) == ""
    assert "potentially untrusted" in lint(
        [workflow.replace("grepo.action index", "grepo.action ${{ github.event.issue.title }}")]
    )


def test_no_script_holds_an_expression_and_none_reads_the_event(definition):
    steps = definition["runs"]["steps"]

    assert not any("${{" in step.get("run", "") for step in steps)
    assert "github.event." not in str(steps)
    assert [step["name"] for step in steps if "github.token" in str(step)] == [
        "Comment on the issue"
    ]


def test_it_is_as_sure_as_a_triage(definition):
    assert float(definition["inputs"]["min-score"]["default"]) == SURE
