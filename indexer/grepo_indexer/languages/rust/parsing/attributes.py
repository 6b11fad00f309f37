"""Which item each `#[…]` belongs to, and what it says of tests."""

import re
from collections.abc import Iterable

from grepo_indexer.languages.common.assembling import Span

_GAP = re.compile(rb"(?:\s++|//.*+|/\*(?:[^*]|\*(?!/))*+\*/)*+")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
# #[test], #[tokio::test(start_paused = true)], #[rstest], #[cfg_attr(web, wasm_bindgen_test)]
_TEST = re.compile(
    r"#\[\s*+(?:cfg_attr\([^#]{0,200},\s*+)?(?:\w++::)*+"
    r"(?:(?:\w{1,30}_|rs|prop)?test(?:_case)?|quickcheck)\s*+(?:\(|\)?\])"
)
_CONDITION = re.compile(r"#!?\[\s*+cfg\(([^\]#]*+)")
_TOKEN = re.compile(r"\w++\(?|\)")


def by_item(source: bytes, attributes: Iterable[Span]) -> dict[int, str]:
    """The text of each item's attributes, by the byte at which the item starts."""
    leads_to: dict[int, int] = {}
    found: dict[int, list[bytes]] = {}
    for start, end in sorted(attributes, reverse=True):
        gap = _GAP.match(source, end)
        assert gap
        item = leads_to[start] = leads_to.get(gap.end(), gap.end())
        found.setdefault(item, []).append(source[start:end])
    return {item: b"".join(texts[::-1]).decode(errors="replace") for item, texts in found.items()}


def without_strings(attributes: str) -> str:
    return _STRING.sub('""', attributes)


def is_test(attributes: str) -> bool:
    return bool(_TEST.search(without_strings(attributes)))


def is_test_code(attributes: str) -> bool:
    """Whether only tests compile it: `cfg(all(unix, test))`, but not `cfg(any(test, unix))`."""
    for condition in _CONDITION.findall(without_strings(attributes)):
        is_needed = [True]
        for token in _TOKEN.findall(condition):
            if token == "test" and is_needed[-1]:
                return True
            if token.endswith("("):
                is_needed.append(is_needed[-1] and token == "all(")
            elif token == ")" and len(is_needed) > 1:
                is_needed.pop()
    return "#[bench]" in attributes
