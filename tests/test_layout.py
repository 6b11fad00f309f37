"""A folder can be taken in at a glance."""

from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("indexer/grepo_indexer", "model/grepo_model", "server/grepo", "training/grepo_training")


def test_no_package_has_many_loose_modules():
    modules = (path for package in PACKAGES for path in (ROOT / package).rglob("[!_]*.py"))
    sizes = Counter(str(path.parent.relative_to(ROOT)) for path in modules)
    assert len(sizes) > len(PACKAGES)
    assert {folder: size for folder, size in sizes.items() if size > 9} == {}
