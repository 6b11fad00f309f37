import gzip
import json

import pytest

from grepo_indexer.errors import InputError
from grepo_training.tasks.task import Task, read_tasks, write_tasks

RECORD = {
    "instance_id": "acme__shop-1",
    "repo": "acme/shop",
    "base_commit": "a" * 40,
    "problem_statement": "Caf\xe9 totals\u2028are wrong\r\n",
    "patch": "",
}
FULL = RECORD | {
    "instance_id": "acme__shop-2",
    "test_patch": None,
    "created_at": "2024-08-10T09:11:37Z",
    "title_only": True,
    "edited_functions": ["shop.py::total"],
    "dataset": "ignored",
}
CLEAN = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in (RECORD, FULL))


def line(**changes):
    return json.dumps(RECORD | changes).encode()


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(CLEAN.encode(), id="clean"),
        pytest.param(gzip.compress(CLEAN.encode()), id="gzip"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="bom"),
        pytest.param(CLEAN.replace("\n", "\n\ufeff").encode(), id="joined boms"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("utf-16"), id="utf-16 crlf"),
        pytest.param(CLEAN.encode("utf-16-be"), id="utf-16 with no bom"),
        pytest.param(CLEAN.replace("\n", "\r").encode(), id="cr"),
        pytest.param(("\n" + CLEAN.replace("\n", " \n\t\n")).encode(), id="blank lines"),
        pytest.param(CLEAN.rstrip().encode(), id="no last newline"),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(tmp_path, data):
    path = tmp_path / "tasks"
    path.write_bytes(data)
    shared = ("acme/shop", "a" * 40, RECORD["problem_statement"], "")
    assert read_tasks(path) == [
        Task("acme__shop-1", *shared),
        Task("acme__shop-2", *shared, "", "2024-08-10T09:11:37Z", True, ("shop.py::total",)),
    ]


@pytest.mark.parametrize(
    "date", ["2024-08-10T11:11:37+02:00", "2024-08-10 09:11:37", 1723281097, 1723281097000]
)
def test_dates_become_utc(tmp_path, date):
    path = tmp_path / "tasks"
    path.write_bytes(line(created_at=date))
    assert read_tasks(path)[0].created_at == "2024-08-10T09:11:37Z"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"instance_id": ', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"repo": "caf\xe9"}', "not UTF-8"),
        (line(instance_id="first"), "'first' is also on line 1"),
        (line(patch=None), "patch is missing"),
        (line(base_commit=" "), "base_commit is empty"),
        (line(problem_statement=["a"]), 'problem_statement is ["a"]'),
        (line(created_at="01/02/2024"), 'created_at is "01/02/2024"'),
        (line(title_only="no"), 'title_only is "no"'),
        (line(edited_functions="a.py::f"), "edited_functions is"),
        *[(line(repo=name), "owner/name") for name in ("../x", "x/..", "/x", "-x/y", "a/b/c", "x")],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, bad, cause):
    path = tmp_path / "tasks"
    path.write_bytes(line(instance_id="first") + b"\n\n" + bad)
    with pytest.raises(InputError) as raised:
        read_tasks(path)
    assert str(raised.value).startswith(f"{path}, line 3: ")
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "cannot read"),
        (b"\n", "holds no tasks"),
        (gzip.compress(line(), mtime=0)[:-12], "damaged"),
    ],
    ids=["missing", "empty", "cut short"],
)
def test_an_unusable_file_is_refused(tmp_path, data, cause):
    path = tmp_path / "tasks"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_tasks(path)


@pytest.mark.parametrize("name", ["tasks.jsonl", "tasks.jsonl.gz"])
def test_written_tasks_read_back_the_same(tmp_path, name):
    text = "Caf\xe9\u2028\r\n half a pair: \ud83d"
    tasks = [
        Task("a-1", "acme/shop", "a" * 40, text, "diff"),
        Task("a-2", "acme/shop", "b", "", "", "t", "2024-08-10T09:11:37Z", True, (), True, True),
    ]
    write_tasks(tmp_path / name, tasks)
    assert read_tasks(tmp_path / name) == tasks
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def tasks():
        yield Task("a-1", "acme/shop", "a" * 40, "text", "diff")
        raise KeyboardInterrupt

    path = tmp_path / "tasks.jsonl"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_tasks(path, tasks())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_later_format_is_refused(tmp_path):
    path = tmp_path / "tasks"
    path.write_bytes(line(grepo_format=2))
    with pytest.raises(InputError, match="line 1: grepo_format is 2, not 1: upgrade"):
        read_tasks(path)
