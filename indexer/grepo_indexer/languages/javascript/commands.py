"""The command that runs one test, with the runner that its package has."""

import re
import shlex
from collections.abc import Collection

from grepo_indexer.languages.javascript.packages import Packages, table

# By the package that brings it: its words before the file, and its option for a test's name.
_RUNNERS = {
    "vitest": ("npx vitest run", "-t"),
    "react-scripts": ("npx react-scripts test --watchAll=false", "-t"),
    "jest": ("npx jest --runTestsByPath", "-t"),
    "mocha": ("npx mocha", "--grep"),
    "jasmine": ("npx jasmine", "--filter"),
    "ava": ("npx ava", "--match"),
    "@playwright/test": ("npx playwright test", "--grep"),
    "node:test": ("node --test", "--test-name-pattern"),
    "bun:test": ("bun test", "-t"),
}
_IN_SCRIPT = re.compile(r"\b(?:vitest|react-scripts|jest|mocha|jasmine|ava|karma)\b|(--test\b)")
# What a title is filled in with: "${size}", "%s", "$size"; and where it was cut short
_HOLE = re.compile(r"\$\{[^}]*+\}?|%[sdifjop#]|\$\w++|…$")
_SPECIAL = re.compile(r"[\\^$*+?()\[\]{}|/]|^-")


def command(packages: Packages, path: str, titles: list[str], imports: Collection[str]) -> str:
    """`titles` are those of the suites, and then the test's. Empty if no runner is known."""
    folder, runner = _runner(packages, path, imports)
    if runner not in _RUNNERS:  # Karma runs a bundle in a browser, and takes no file.
        return ""
    start, option = _RUNNERS[runner]
    file = path.removeprefix(folder)
    words = [f"./{file}" if file.startswith("-") or runner == "bun:test" else file]
    if titles and runner == "ava":
        words += [f"{option}={_HOLE.sub('*', titles[-1]).replace('_', '*')}"]
    elif titles and runner == "node:test":  # It matches the test's own name, and only before files.
        words[:0] = [f"{option}=^{_pattern(titles[-1])}$"]
    elif titles:
        pattern = (".+" if runner == "vitest" else " ").join(map(_pattern, titles)) + "$"
        words += [f"{option}={pattern}"] if runner == "jasmine" else [option, pattern]
    moved = f"cd {shlex.quote(f'./{folder[:-1]}')} && " if folder else ""
    return f"{moved}{start} {shlex.join(words)}"


def _runner(packages: Packages, path: str, imports: Collection[str]) -> tuple[str, str]:
    """With the folder to run it in. What the file imports decides, then scripts, then packages."""
    around = list(packages.around(path))
    if imported := next((runner for runner in _RUNNERS if runner in imports), None):
        return around[0][0] if around else "", imported
    for folder, package in around:
        if found := _IN_SCRIPT.search(str(table(package.get("scripts")).get("test"))):
            return folder, "node:test" if found[1] else found[0]
        needed = table(package.get("devDependencies")) | table(package.get("dependencies"))
        if runner := next((it for it in ("karma", *_RUNNERS) if it in needed), None):
            return folder, runner
    return "", ""


def _pattern(title: str) -> str:
    """A name has `_` for each mark that it cannot hold."""
    pieces = (_SPECIAL.sub(r"\\\g<0>", piece) for piece in _HOLE.split(title))
    return ".*".join(pieces).replace("_", ".")
