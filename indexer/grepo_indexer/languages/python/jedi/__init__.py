"""Jedi resolves the call sites and bases that the fast resolver leaves open.

It runs in other processes. Those import this package too, so it loads no module by itself.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grepo_indexer.graph.snapshot import Snapshot
    from grepo_indexer.index import Index


def __getattr__(name: str) -> Any:
    """`refine` and `coverage`. Import them from `grepo_indexer.precise`."""
    if name not in ("refine", "coverage"):
        raise AttributeError(name)
    from grepo_indexer import precise

    return getattr(precise, name)


def resolver(index: Index, snapshot: Snapshot) -> Any:
    """Use `grepo_indexer.precise.Refined`."""
    from grepo_indexer.languages.python import LANGUAGE
    from grepo_indexer.precise import Refined

    return Refined(index, snapshot).linker(LANGUAGE)
