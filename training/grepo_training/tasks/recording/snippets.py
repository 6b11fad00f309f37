"""The code in an issue, run as a script. Only an evaluation does this, and only in the sandbox."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from textwrap import dedent

from grepo_indexer.errors import InputError
from grepo_indexer.runs.commands.observing import observe
from grepo_indexer.runs.commands.run import Run
from grepo_training.tasks.recording.checkout import Checkout
from grepo_training.tasks.recording.environments import Needs
from grepo_training.tasks.task import Task

_SCRIPT = "reproduction.py"
_SECONDS = 20.0
_PROMPT = re.compile(r"\s*(?:>>>|In ?\[\d*\]:|\.\.\.:?) ?(.*)")
_BLOCK = re.compile(r"```[^\n`]*\n(.*?)```|((?:^(?: {4}|\t)[^\n]*\n)+)", re.DOTALL | re.MULTILINE)
# With one of these, it is the snippet that is wrong.
_OWN_MISTAKES = ("NameError", "ImportError", "ModuleNotFoundError", "SyntaxError")


def run_snippet(checkout: Checkout, task: Task, needs: Needs) -> Run:
    if not (statements := list(_statements(task.problem_statement.replace("\r\n", "\n")))):
        raise InputError("its issue has no code")
    checkout.write(_SCRIPT, "\n".join([needs.prelude, *statements, ""]))
    with checkout.launching(needs, _SECONDS) as launch:
        run = observe(checkout.index, ["python", _SCRIPT], replace(launch, contrast=0))
    (failure,) = run.failures
    frames = failure.stacks[-1] if failure.stacks else []
    if failure.error in _OWN_MISTAKES and len(frames) <= 1:
        raise InputError(f"its snippet does not run: {failure.error}: {failure.message}")
    if all(run.sites[function].path == _SCRIPT for function in failure.functions):
        raise InputError("its snippet runs nothing of the repository")
    return run


def _statements(issue: str) -> Iterator[str]:
    """What follows the prompts, if it has any. A value that a shell would have shown is printed."""
    typed = [found[1] for line in issue.split("\n") if (found := _PROMPT.fullmatch(line))]
    blocks = [dedent(fenced or indented) for fenced, indented in _BLOCK.findall(issue + "\n")]
    for block in ["\n".join(typed)] if any(typed) else blocks:
        whole = _parsed(block)
        for statement in whole or [it for line in block.split("\n") for it in _parsed(line)]:
            text = ast.unparse(statement)
            if not isinstance(statement, ast.Expr) or text.startswith("print("):
                yield text
            elif any(isinstance(part, ast.Call) for part in ast.walk(statement)) or any(typed):
                yield f"print({text})"


def _parsed(text: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError):
        return []
