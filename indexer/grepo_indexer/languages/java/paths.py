"""A path is a source root, which says what a file is for, and then a package, which does not."""

import re
from functools import lru_cache

from grepo_indexer.languages.roles import Role

# core/src/main/java/, src/integrationTest/java11/, src/java/; and else up to com/ or org/, or src/
_ROOTS = (
    re.compile(r"(?:^|/)src/(?:(?!(?:com|org|net|io)/)[^/]++/)?java[\w-]*+/"),
    re.compile(r"(?:^|/)(?=(?:com|org|net|edu|gov)/[^/]++/(?!src/))"),
    re.compile(r"(?:^|/)src/(?:(?:main|tests?)/)?"),
    re.compile(r"(?:^|/)java(?:tests)?/(?!tests?/)"),
)
# src/test/java/, core/test/, javatests/, src/androidTest/java/, src/testFixtures/java/, src/it/
_TESTS = re.compile(r"(?:^|/)(?:test/|javatests/|src/(?:it|test[\w-]++|\w+Tests?)/)")
# CartTest, CartTests, CartIT, CartTestCase, TestCart; but not SPLIT or Testament
_TEST_NAME = re.compile(r"Test[A-Z]|\w*[a-z\d](?:Tests?|TestCase|IT)\.")
# target/generated-sources/, app/build/generated/, build/generated-src/
_GENERATED = re.compile(r"(?:^|/)(?:target|build)/generated[\w-]*+/")
# The module `tools` of a build, which is no folder of scripts
_TOOLS = re.compile(r"^tools/(?=src/main/)")


@lru_cache(maxsize=1 << 14)
def source_root(folder: str) -> str | None:
    """`core/src/main/java/` of `core/src/main/java/com/example/`. None if no layout is known."""
    found = next(filter(None, (root.search(folder) for root in _ROOTS)), None)
    return folder[: found.end()] if found else None


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def package_folders(path: str) -> list[str]:
    folder = folder_of(path)
    return folder.removeprefix(source_root(folder) or folder).split("/")[:-1]


def role_folder(folder: str) -> str:
    root = source_root(folder)
    if root is None:
        return folder
    return _TOOLS.sub("", root) + "generated/" * ("/generated/" in folder)


def is_built(path: str) -> bool:
    """A package may be called `target` too."""
    if "target/" not in path and "build/generated" not in path:
        return False
    root = source_root(folder_of(path))
    return "/target/" in f"/{root}" or bool(_GENERATED.search(path if root is None else root))


def role(path: str) -> Role:
    """Under a source root, `TTest` may be statistics. Annotations tell of tests that lie there."""
    folder = folder_of(path)
    root = source_root(folder)
    if root is None:
        is_test = _TESTS.search(folder) or _TEST_NAME.match(path, len(folder))
        return Role.TEST if is_test else Role.SOURCE
    # `libs/test/src/main/` is a library for tests, and `src/it/app/src/main/` a test's project.
    if _TESTS.search(root.replace("test/src/main/", "")):
        return Role.TEST
    return Role.AUXILIARY if "src/jmh/" in root else Role.SOURCE
