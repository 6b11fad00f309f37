"""Markdown, Jira's markup and links, brought to one form."""

import re

from grepo_indexer.languages import suffix_pattern
from grepo_indexer.languages.stacks import FENCE

SUFFIX = re.compile(suffix_pattern())  # Of a file in any language.
# {code:python}, {code}, {noformat}; but not f"{code}" or "status {code} came back"
_JIRA_BLOCK = re.compile(
    r"^[ \t]*+\{(?:code|noformat)(?::[^}\n]{0,200}+)?\}"
    r"|\{(?:code:[a-z]{2,20}|noformat)\}|\{code\}(?=[ \t]*+$)",
    re.M,
)
# {quote}, {color:red}, {panel:title=Log}
_JIRA_STYLE = re.compile(r"\{(?:quote|color|panel)(?::[^}\n]{0,200}+)?\}")
_JIRA_NAME = re.compile(r"\{\{(\w[^{}]{0,200}+)\}\}")  # {{Reader.read}}
# <details>, </summary>, <img src="…">, ![screenshot](…)
_LAYOUT = re.compile(
    r"</?(?:details|summary|pre|br ?/?)>|<img [^<>]{0,1000}+>|!\[[^\[\]]{0,200}+\](?=\()"
)
# A permalink copied from GitHub's page: "pkg/io.py", "Lines 35 to 37", "in", "2950f66"
_SHOWN_PERMALINK = re.compile(
    rf"({SUFFIX.pattern})\s++Lines? (\d{{1,7}})(?: to \d++)?\s++in\s++(?=[0-9a-f]{{7}})"
)
# VS Code and JupyterLab link each place: "[133](file:///…)", "<a href='file:///…'>133</a>"
_LINKED_PLACE = re.compile(
    rf"\[((?:[^\[\]\n]{{1,300}}?{SUFFIX.pattern}:|line )?\d{{1,7}})\]"
    r"\((?:file:|vscode-|https?://(?:localhost|127\.|file\+))[^()\s]{0,1000}+\)"
    r"|<a href='(?:file:|vscode-)[^'\n]{0,1000}+'>(\d{1,7})</a>"
)


def without_markup(text: str) -> str:
    """What spans lines. Jira's blocks become fences."""
    first, *commented = text.split("<!--")  # Templates keep their instructions in comments.
    text = first + "".join(piece.split("-->", 1)[-1] for piece in commented)
    if "{code" in text or "{noformat" in text:
        text = _JIRA_BLOCK.sub("\n```\n", text)
    if "](" in text or "<a href" in text:
        text = _LINKED_PLACE.sub(lambda link: link[1] or link[2], text)
    return _SHOWN_PERMALINK.sub(r"\1#L\2 ", text)


def plain_prose(line: str) -> str:
    """What only outside code is markup. Jira's monospace becomes backticks."""
    if "{" in line:
        line = _JIRA_STYLE.sub(" ", _JIRA_NAME.sub(r"`\1`", line))
    if ("<" in line or "![" in line) and "`" not in line:
        line = _LAYOUT.sub(" ", line)
    return line if SUFFIX.search(line) else line.replace("\\_", "_")


def apart_from_fence(line: str) -> list[str]:
    """A fence may share a line with the first or the last line of its code."""
    if line.count("```") != 1 or FENCE.match(line):
        return [line]
    before, _, after = line.partition("```")
    return (
        [line] if before.strip() and after.strip() else [*filter(str.strip, (before, "```", after))]
    )
