"""Tells whether the code that made a kept file has changed."""

import hashlib
from functools import cache
from importlib.machinery import SOURCE_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

_SUFFIXES = (*SOURCE_SUFFIXES, ".scm")  # The latter are the parsers' queries.


@cache
def source_digest(*names: str) -> str:
    """Of these modules and packages, which are not imported."""
    paths = []
    for name in names:
        spec = find_spec(name)
        assert spec, name
        path = Path(spec.origin or "")
        paths += sorted(path.parent.rglob("*")) if spec.submodule_search_locations else [path]
    sources = (path.read_bytes() for path in paths if path.suffix in _SUFFIXES)
    return hashlib.sha256(b"".join(sources)).hexdigest()
