"""What the path of a Python file says, here or on a reporter's machine."""

import re
import sys
from collections.abc import Sequence

# …/site-packages/pkg/io.py
_INSTALLED = re.compile(r".*(?:site|dist)-packages/(?:[^/]*\.egg/)?(.*)")
# /usr/lib/python3.11/json/decoder.py, C:/app/python311.zip/json/decoder.py
_STANDARD = re.compile(
    r".*/(?:lib(?:64)?/(?:python|pypy)\d[\d.]*t?|lib-python/[\d.]+|python\d+\.zip)/(.*)"
)
# C:/Python311/Lib/json/decoder.py; but also /srv/shop/lib/json/decoder.py
_IN_LIB = re.compile(r".*/[Ll]ib/((\w+)(?:\.py|/.*))")


def module_of(path: str) -> str:
    """A module is named by its path without `.py` or `/__init__.py`: `src/pkg/io`."""
    return f"/{path}".removesuffix(".py").removesuffix("/__init__")[1:]


def project_names(paths: Sequence[str]) -> set[str]:
    """Its outermost packages, or without any, its modules."""
    packages = {path.rpartition("/")[0] for path in paths if path.endswith("/__init__.py")}
    outermost = [folder for folder in packages if folder.rpartition("/")[0] not in packages]
    places = outermost or [part for path in paths for part in path[:-3].split("/")[:2]]
    return {place.rpartition("/")[2] for place in places}


def installed_path(path: str) -> str | None:
    """`pkg/io.py`, for a file of a package that is installed."""
    found = _INSTALLED.match(path)
    return found[1] if found else None


def standard_path(path: str) -> str | None:
    """`json/decoder.py`, for what looks like a file of the standard library."""
    if _INSTALLED.match(path):
        return None
    if found := _STANDARD.match(path):
        return found[1]
    found = _IN_LIB.fullmatch(path)
    return found[1] if found and found[2] in sys.stdlib_module_names else None
