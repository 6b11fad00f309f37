"""What a file is for, and what its folder says of that in any language."""

import re
from enum import IntEnum
from functools import lru_cache


class Role(IntEnum):
    SOURCE = 0
    TEST = 1
    AUXILIARY = 2  # Examples, documentation, benchmarks and scripts.
    VENDORED = 3  # Copied or generated, so a bug in it is fixed elsewhere.


# tests/, testing/, pkg/unit_tests/; but not django/test/
_TESTS = re.compile(
    r"^(?:test|testing)/|(?:^|/)(?:tests|(?:unit|integration|functional|e2e)_?tests?)/"
)
# pip/_vendor/, third_party/, sklearn/externals/, build/lib/, api/generated/; but not pkg/build/
_VENDORED = re.compile(
    r"(?:^|/)(?:_?(?:vendor|vendored|third_?party|3rd_?party|c?extern|externals?|site-packages)"
    r"|build/lib(?:\.[^/]*)?|_{0,2}generated_{0,2}|gen-py|\.ipynb_checkpoints)/"
)
# examples/, pkg/benchmarks/, tools/; but not pkg/tools/
_AUXILIARY = re.compile(
    r"^(?:docs?|tools|scripts?|bin|ci|dev|release|\.[^/]+)/"
    r"|(?:^|/)(?:examples?|demos?|samples|tutorials?|galleries|benchmarks?|asv_bench\w*|notebooks)/"
)


@lru_cache(maxsize=1 << 14)
def folder_role(folder: str) -> Role:
    """`folder` ends in `/`, or is the path of a file in it."""
    if _TESTS.search(folder):
        return Role.TEST
    if _VENDORED.search(folder):
        return Role.VENDORED
    return Role.AUXILIARY if _AUXILIARY.search(folder) else Role.SOURCE
