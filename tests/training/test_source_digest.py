import sys

import pytest

from grepo_training.fitting.source_digest import source_digest


@pytest.mark.parametrize(
    ("name", "changed", "counts"),
    [
        ("sample", "inner/deep.py", True),
        ("sample", "inner/query.scm", True),
        ("sample", "model.onnx", False),
        ("sample.alone", "alone.py", True),
        ("sample.alone", "inner/deep.py", False),
    ],
)
def test_it_follows_the_named_source_alone(make_repo, monkeypatch, name, changed, counts):
    files = ("__init__.py", "alone.py", "inner/deep.py", "inner/query.scm", "model.onnx")
    repo = make_repo()
    repo.write({f"sample/{file}": "" for file in files})
    monkeypatch.syspath_prepend(repo.path)
    source_digest.cache_clear()
    before = source_digest(name)
    repo.write({f"sample/{changed}": "x = 1\n"})
    source_digest.cache_clear()
    after = source_digest(name)
    sys.modules.pop("sample", None)

    assert (after != before) == counts
