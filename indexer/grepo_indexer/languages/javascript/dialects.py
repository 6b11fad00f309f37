"""What a file's text says of the grammar that it needs, and what its parse keeps of its kind."""

import re
from collections.abc import Iterator

EXPORTED = "export "  # Starts a module's binding of a name that it exports.
NAMESPACE = "namespace "  # Starts one that says that a name is a namespace's.
TYPED = "lang ts"  # A component's module binds this if its script is TypeScript.

_HEAD = 4000  # Bytes.
# "// @flow", "import type {Node} from", "export type Size = "
_FLOW = rb"(?m)^(?:[ /*]++@(?:no)?flow\b|import type(?:of)? (?!from )|(?:export )?type \w++ = )"
# `<script>`, `<script setup lang="ts" generic="T extends Item<string>">`; or a comment's start
_OPENING = rb"""(?m)<!--|(?:^|(?<=>))[ \t]*+<script(?=[\s>])((?:[^<>"']|"[^"]*+"|'[^']*+')*+)>"""
# lang="ts", lang='tsx', lang=typescript
_TYPED = rb"""\blang=["']?(tsx|ts|typescript)\b"""


def has_flow(source: bytes) -> bool:
    head = source[:_HEAD]
    return (b"flow" in head or b"type" in head) and bool(re.search(_FLOW, head))


def scripts(markup: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The attributes of each `<script>`, and where its text starts and ends."""
    at, opening = 0, re.compile(_OPENING)
    while found := opening.search(markup, at):
        at = markup.find(b"-->" if found[1] is None else b"</script", found.end())
        at = len(markup) if at < 0 else at
        if found[1] is not None and b"json" not in found[1]:
            yield found[1], found.end(), at


def typed_script(markup: bytes) -> str:
    """Its `lang`, if that is TypeScript."""
    found = (re.search(_TYPED, attributes) for attributes, _, _ in scripts(markup))
    return max((it[1].decode() for it in found if it), key=lambda it: it == "tsx", default="")
