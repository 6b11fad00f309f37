"""The definitions of Rust by rustc's own parser, for `definitions.py --reader`.

It expands no macro, so it does not see the items inside a macro's call. The form of the tree that
it prints is not stable: this reads that of Rust 1.95.
"""

import os
import re
import subprocess
import sys

COMMAND = ["rustc", "-Zunpretty=ast-tree"]
# An item's first line, and at the same depth its kind; then its name, perhaps after other fields.
ITEM = re.compile(
    r"\n( +)span: [^\n]*?:(\d+):\d+: [^\n]*\n\1vis: Visibility \{\n(?:\1 [^\n]*\n)+\1\},\n"
    r"\1kind: (?:Fn|Struct|Enum|Union|Trait|TyAlias|MacroDef)\(\n"
    r"(?:[^\n]*\n)*? +(?:ident: )?(?:r#)?(\w+)#0,"
)


def tree(path: str) -> str:
    """Before 2018, `async` and `try` were plain names."""
    for edition in ("2021", "2015"):
        done = subprocess.run(
            [*COMMAND, "--edition", edition, path],
            env=os.environ | {"RUSTC_BOOTSTRAP": "1"},
            capture_output=True,
            text=True,
        )
        if not done.returncode:
            return done.stdout
    print(f"rustc cannot parse {path}", file=sys.stderr)
    return ""


if __name__ == "__main__":
    for path in sys.stdin.read().splitlines():
        for _, line, name in ITEM.findall(tree(path)):
            print(path, name, line, sep="\t")
