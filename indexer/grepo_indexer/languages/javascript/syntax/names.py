"""What programmers call a function that has no name of its own."""

import re

_LONGEST_TITLE = 150
# `exports.read`, `window.read` and, in a wrapper, `this.read` are all just `read`
_NO_OWNER = re.compile(r"^(?:module\.exports|exports|window|globalThis|global|self|this)\.")
_PROTOTYPE = re.compile(r"\.prototype\b")
# A dot would set an owner apart, and the rest cannot stand in a name's line.
_NOT_IN_NAME = re.compile(r"\\[ntr]|[.\x00-\x1f\x7f\x85\u2028\u2029]|:(?=:)|^ | $")
_ESCAPE = re.compile(r"\\(.)")
_MODIFIERS = (
    r"(?:\.(?:only|skip|todo|each|for|concurrent|serial|parallel|failing|fails|\w+If)|\(\))*"
)

# it, test.skip, it.each(), Deno.test
TEST = re.compile(rf"(?:[xf]?it|x?test|specify|(?:Deno|QUnit)\.test){_MODIFIERS}")
# describe, describe.each(), test.describe, describeWithFlags
SUITE = re.compile(rf"(?:(?:test\.|[xf])?describe\w*|suite|context|QUnit\.module){_MODIFIERS}")


def of_target(chain: str) -> str:
    """`Reader.read`, for what is assigned to `Reader.prototype.read`."""
    if "?" in chain or "(" in chain:
        chain = re.split(r"[?)]\.?", chain)[-1]
    return _PROTOTYPE.sub("", _NO_OWNER.sub("", chain))


def of_title(literal: str) -> str:
    """Each mark that a name cannot hold becomes `_`, which a test's command takes for any."""
    title = _ESCAPE.sub(r"\1", _NOT_IN_NAME.sub("_", literal[1:-1][: 2 * _LONGEST_TITLE]))
    return title[:_LONGEST_TITLE] + "…" * (len(title) > _LONGEST_TITLE)


def of_callback(callee: str, title: str) -> str:
    """`app.get('/users')` or `items.forEach()`."""
    return f"{of_target(callee)}('{title}')" if title else f"{of_target(callee)}()"
