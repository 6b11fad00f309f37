import gzip
import json

import pytest

from grepo_indexer.errors import InputError
from grepo_training.evaluation.predictions import Audit, Malformed, read_predictions

LINE = '{"instance_id": "a", "functions": ["café.py::Cart.total"]}\n'


def read(path, data, wanted="a", known="a"):
    path.write_bytes(data)
    return read_predictions(path, list(wanted), set(known))


def test_what_may_cost_a_system_points_is_listed(tmp_path):
    good = ["my shop/a.py::Reçu.envoyer", "a.py::f"]
    odd = ["a.py:f", "./a.py::f", "/a.py::f", "x\\a.py::f", "a.py::C::f", "a.py::f()", "a.py", ""]
    lists = {"a": [*good, " a.py::f", *odd], "outside": ["?", "?"], "stray": []}
    lines = (json.dumps({"instance_id": name, "functions": lists[name]}) for name in lists)
    path = tmp_path / "p.jsonl"

    found = read(path, "\n".join(lines).encode(), wanted="ab", known=["a", "b", "outside"])

    assert found.rankings == {"a": (*good, *odd)}
    assert found.audit == Audit(str(path), ["b"], ["stray"], 1, [Malformed("a", s) for s in odd])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("p.jsonl", f"\r\n{LINE}\r\n".encode("utf-8-sig")),
        ("p.jsonl", LINE.encode("utf-16")),
        ("p.jsonl.gz", gzip.compress(LINE.encode(), mtime=0)),
    ],
    ids=["bom", "utf-16", "gzip"],
)
def test_files_as_they_are_saved(tmp_path, name, data):
    assert read(tmp_path / name, data).rankings == {"a": ("café.py::Cart.total",)}


def test_decomposed_accents_read_as_composed_ones(tmp_path):
    both = ["cafe\u0301.py::Rec\u0327u.total", "café.py::Reçu.total"]
    line = json.dumps({"instance_id": "a", "functions": both})

    found = read(tmp_path / "p.jsonl", line.encode())

    assert (found.rankings, found.audit.repeated) == ({"a": ("café.py::Reçu.total",)}, 1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\n", "holds no predictions"),
        (LINE.encode() * 2, "line 2: 'a' is also on line 1"),
        (f"[{LINE.strip()}]".encode(), "line 1: not a JSON object"),
        (LINE.encode()[:-9], "line 1: not JSON .Unterminated string"),
        (LINE.encode("latin-1"), "not UTF-8"),
        (b'{"id": "a", "functions": []}', "instance_id is missing"),
        (b'{"instance_id": "a", "functions": "a.py::f"}', "not a list of strings"),
        (b'{"instance_id": "a", "functions": [["a.py::f", 0.5]]}', "not a list of strings"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "p.jsonl", data)
