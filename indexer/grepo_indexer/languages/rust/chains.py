"""Rust's types, paths and `use` trees as the chains that `Scope` describes.

Three steps are keywords, so that no name is taken for them. A chain that starts with `mod` is a
path: `fmt::write` is not about the variable `fmt`. After a value, `in` puts it in an `Option` or a
`Result`, and `try` takes it out.

A scope binds some keywords too. A method has `impl` for the traits that it implements, and `Self`
for a type that its `impl` gives by path. A macro has `macro_rules`, and a test with cases `for`.
A file has `mod name` for each module in it, and what an inline one binds starts with its name.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

PATH, WRAP, UNWRAP = "mod", "in", "try"
IN_MODULE, IMPLEMENTS, IS_MACRO, HAS_CASES = "mod ", "impl", "macro_rules", "for"
LONGEST = 300
# `&'a mut dyn io::Reader`, and `Cow<'a, Text>` up to its `<`
_TYPE = re.compile(
    r"(?:[&\s(](?!\))|'\w++,?|\*const\b|\*?mut\b|dyn\b|impl\b|::)*+(\w++(?:::\w++)*+)(<|,)?"
)
_POINTERS = frozenset(["Box", "Rc", "Arc", "Pin", "Cow", "Ref", "RefMut", "MutexGuard"])
_USED = re.compile(r"(?:r#)?(\w++|[{},*])")


def of_path(text: str) -> str:
    """`fmt::write` is `mod.fmt.write`, and `self.reader` stays as it is."""
    if "::" not in text:
        return text
    is_path = not text[0].isupper() and "." not in text.partition("::")[0]
    return f"{PATH}." * is_path + text.replace("::", ".")


@lru_cache(maxsize=1 << 12)
def of_type(text: str) -> str:
    """A value of that type: `Reader()` for `&Arc<Reader>`, and `Reader().in` for an `Option`."""
    at, wraps = 0, ""
    while (found := _TYPE.match(text, at)) and not (found[2] == "," and "(" in found[0]):
        name, at = found[1].rpartition(":")[2], found.end()
        if found[2] == "<" and name.endswith(("Option", "Result")):
            wraps += f".{WRAP}"
        elif found[2] != "<" or name not in _POINTERS:
            return "" if name.islower() else f"{of_path(found[1])}(){wraps}"
    return ""


def imports(tree: str) -> Iterator[tuple[str, str]]:
    """Of `io::{self, read as load, prelude::*}`: each name that it binds, or `*`, with its path."""
    around, path, alias = [""], "", None
    for token in (*_USED.findall(tree), ","):
        if token == "{":
            around.append(path)
        elif token in ",}":
            if path != around[-1] or alias is not None:
                yield alias or path.rpartition(".")[2], path.lstrip(".")
            if token == "}" and len(around) > 1:
                around.pop()
            path, alias = around[-1], None
        elif token == "*":
            alias = token
        elif token == "as" or (token == "self" and path):
            alias = ""
        elif alias is not None:
            alias = token
        else:
            path = f"{path}.{token}"[:LONGEST]
