import gzip
import hashlib
import json
import os
import pickle
import subprocess
import sys
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from grepo_indexer.errors import GrepoError, InputError
from grepo_training.cli.commands.tasks import import_command
from grepo_training.tasks.task import Task, read_tasks

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

HUNK = "@@ -1,2 +1,2 @@\n def total():\n-    return 1\n+    return 2"
PATCH = f"diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n{HUNK}\n"
NEW_HUNK = "@@ -0,0 +1 @@\n+assert total() == 2"
TEST_PATCH = (
    "diff --git a/tests/a.py b/tests/a.py\nnew file mode 100644\n"
    f"--- /dev/null\n+++ b/tests/a.py\n{NEW_HUNK}\n"
)
DATE = "2020-01-02T03:04:05Z"
ROWS = [
    {
        "instance_id": f"shop-{number}",
        "repo": "acme/shop",
        "base_commit": "a" * 40,
        "problem_statement": "Café totals are wrong",
        "patch": PATCH,
        "hints_text": "See cart.py",
        "created_at": DATE,
    }
    for number in (1, 2)
]
TASKS = [
    Task(f"shop-{number}", "acme/shop", "a" * 40, "Café totals are wrong", PATCH, "", DATE)
    for number in (1, 2)
]
ISSUES = [
    {"number": 1, "title": "Wrong total", "body": "It prints #@!@# at me"},
    {"number": 2, "title": "Also wrong", "body": None},
]
RELEASED = {
    "number": 7,
    "title": "Fix total in cart.py",
    "body": "The bug is in cart.py::total",
    "base_commit_sha": "a" * 40,
    "files": "cart.py;logo.png;tests/a.py",
    "file_patches": f"{HUNK}#@!@##@!@#{NEW_HUNK}",
    "issues_info": "#@!@#".join(map(json.dumps, ISSUES)),
}
TEXT = "Wrong total\n\nIt prints #@!@# at me\n\nAlso wrong"
FIX = Task("acme__shop-7", "acme/shop", "a" * 40, TEXT, PATCH, TEST_PATCH, whole_fix=True)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def table(rows, writer=pa.ipc.new_stream, schema=None):
    sink, data = pa.BufferOutputStream(), pa.Table.from_pylist(rows, schema)
    with writer(sink, data.schema) as file:
        file.write_table(data)
    return sink.getvalue().to_pybytes()


def save_to_disk(folder, rows):
    folder.mkdir(parents=True)
    (folder / "data-00000-of-00001.arrow").write_bytes(table(rows))
    (folder / "cache-1234.arrow").write_bytes(table([RELEASED | {"number": 99}]))
    state = {"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}
    (folder / "state.json").write_text(json.dumps(state))


@pytest.fixture
def run(tmp_path):
    """Imports a path, or bytes. Gives the tasks, and the lines of stderr."""

    def run(source, *options):
        if isinstance(source, bytes):
            (tmp_path / "source").write_bytes(source)
            source = tmp_path / "source"
        arguments = [str(source), "--out", str(tmp_path / "out"), *options]
        result = CliRunner().invoke(import_command, arguments, catch_exceptions=False)
        return read_tasks(tmp_path / "out"), result.stderr.replace(f"{source}, ", "").splitlines()

    return run


FORMS = {
    "jsonl": lines(ROWS),
    "gzip": gzip.compress(lines(ROWS)),
    "list": json.dumps(ROWS, indent=1).encode("utf-16"),
    "by id": json.dumps({row["instance_id"]: row for row in ROWS}, indent=1).encode(),
    "parquet": table(ROWS, pq.ParquetWriter),
    "timestamps": table([row | {"created_at": datetime(2020, 1, 2, 3, 4, 5)} for row in ROWS]),
    "arrow file": table(ROWS, pa.ipc.new_file),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tasks(run, form):
    assert run(FORMS[form]) == (TASKS, [])


def test_bad_rows_are_reported_and_the_rest_are_kept(run):
    changes = [{"base_commit": None}, {"patch": "words"}, {"problem_statement": " "}, {}]
    tasks, notes = run(lines([*ROWS, *(ROWS[0] | change for change in changes)]) + b'{"cut')
    assert tasks == TASKS
    assert notes == [
        "line 3: base_commit is missing: every task needs it",
        "line 4: the patch is not a unified diff: make it with `git diff`",
        "line 5: problem_statement is empty: every task needs it",
        "line 6: 'shop-1' is also at line 1",
        "line 7: not JSON (Unterminated string starting at column 2): "
        "write one JSON object per line",
        "Bad rows left out: 5",
    ]


def test_only_keeps_the_named_repositories(run):
    tasks, _ = run(lines([ROWS[0], ROWS[1] | {"repo": "scipy/scipy"}]), "--only", "nine")
    assert [task.repo for task in tasks] == ["scipy/scipy"]


NAMED = [{"filename": "cart.py", "patch": HUNK}, {"filename": "tests/a.py", "patch": NEW_HUNK}]
BINARY = "diff --git a/logo.png b/logo.png\nBinary files a/logo.png and b/logo.png differ\n"


@pytest.mark.parametrize(
    "patches",
    [
        RELEASED["file_patches"],
        [HUNK, None, NEW_HUNK],
        json.dumps([HUNK, "", NEW_HUNK]),
        json.dumps({"cart.py": HUNK, "tests/a.py": NEW_HUNK}),
        "#@!@#".join(map(json.dumps, NAMED)),
        NAMED,
        PATCH + BINARY + TEST_PATCH,
    ],
    ids=["joined", "list", "json list", "by path", "joined objects", "structs", "one diff"],
)
def test_a_released_row_however_its_patches_are_laid_out(run, patches):
    tasks, notes = run(table([RELEASED | {"file_patches": patches}]), "--repo", "acme/shop")
    assert tasks == [FIX]
    assert notes == ["Tasks with no created_at, which a chronological split needs: 1"]


def test_the_pull_requests_own_text_is_never_input(run):
    itself = json.dumps({name: RELEASED[name] for name in ("number", "title", "body")})
    rows = [
        RELEASED | {"issues_info": f"{itself}#@!@#{RELEASED['issues_info']}"},
        RELEASED | {"number": 8, "issues_info": ""},
        RELEASED | {"issues_info": itself},
    ]
    for data in (table(rows), lines(rows)):
        assert run(data, "--repo", "acme/shop")[0] == [FIX]


def test_patches_that_do_not_line_up_with_their_files_are_not_guessed(run):
    rows = [RELEASED, RELEASED | {"number": 8, "file_patches": f"{HUNK}#@!@#{NEW_HUNK}"}]
    tasks, notes = run(table(rows), "--repo", "acme/shop")
    assert tasks == [FIX]
    assert notes[0].startswith("row 2: files has 3 entries and file_patches 2")


def test_a_saved_folder_names_its_repository(run, tmp_path):
    save_to_disk(tmp_path / "acme__shop", [RELEASED])
    assert run(tmp_path / "acme__shop")[0] == [FIX]
    folder = tmp_path / "xarray"
    save_to_disk(folder / "train", [RELEASED])
    save_to_disk(folder / "test", [RELEASED | {"number": 8, "created_at": DATE}])
    (folder / "dataset_dict.json").write_text('{"splits": ["train", "test"]}')
    assert [task.instance_id for task in run(folder)[0]] == ["pydata__xarray-7", "pydata__xarray-8"]
    assert [task.created_at for task in run(folder, "--split", "test")[0]] == [DATE]


PICKLED = pa.field(
    "patch", pa.string(), metadata={"ARROW:extension:name": "arrow.py_extension_type"}
)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pickle.dumps(ROWS), "is a pickle"),
        (table(ROWS, schema=pa.schema([PICKLED])), "has a pickle in column 'patch'"),
        (table([], schema=pa.schema([("a", pa.list_(PICKLED))])), "has a pickle in column 'a'"),
        (FORMS["parquet"][:-20], "damaged table"),
        (table(ROWS)[:-60], "damaged table"),
        (json.dumps(ROWS, indent=1).encode()[:-2], "line 19: not JSON"),
        (b"// Tasks\n" + json.dumps(ROWS, indent=1).encode(), "line 1: not JSON"),
        (table([RELEASED]), "pass --repo OWNER/NAME"),
        (b"", "found no tasks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_and_the_output_is_kept(run, tmp_path, data, message):
    (tmp_path / "out").write_text("old")
    with pytest.raises(InputError, match=message):
        run(data)
    assert (tmp_path / "out").read_text() == "old"


def test_the_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "out").write_bytes(lines(ROWS))
    (tmp_path / "link").symlink_to(tmp_path / "out")
    with pytest.raises(InputError, match="is also the input"):
        run(tmp_path / "link")


def test_only_tables_need_pyarrow(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert run(FORMS["jsonl"])[0] == TASKS
    with pytest.raises(GrepoError, match=r"pyarrow is not installed: run `pip install"):
        run(FORMS["parquet"])


class Hub(BaseHTTPRequestHandler):
    SHA = "d" * 40
    FILES = (
        ("data/test-00000-of-00002.parquet", table(ROWS[:1], pq.ParquetWriter)),
        ("data/test-00001-of-00002.parquet", table(ROWS[1:], pq.ParquetWriter)),
        ("data/dev-00000-of-00001.parquet", b"another split"),
        ("test.jsonl", b"another form"),
        ("shop.py", b"a script"),
    )

    def do_HEAD(self):
        siblings = [{"rfilename": name} for name, _ in self.FILES]
        info = json.dumps({"id": "acme/shop", "sha": self.SHA, "siblings": siblings}).encode()
        files = {f"/datasets/acme/shop/resolve/{self.SHA}/{name}": b for name, b in self.FILES}
        body = (files | {"/api/datasets/acme/shop": info}).get(self.path.partition("?")[0], b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header(
            *(("X-Repo-Commit", self.SHA) if body else ("X-Error-Code", "RepoNotFound"))
        )
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


# The library reads its endpoint as it is imported, so this takes a process of its own.
IMPORTS = """
from grepo_indexer.errors import InputError
from grepo_training.cli.commands.tasks import import_command
for source in ("acme/shop", "acme/shop --split train", "acme/unknown", "acme/shop.jsonl"):
    try:
        import_command.main([*source.split(), "--out", "out"], standalone_mode=False)
    except InputError as error:
        print(error)
"""


def test_a_dataset_by_its_name(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.005,), daemon=True).start()
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        env |= {"HF_HUB_DISABLE_TELEMETRY": "1"}
        command = [sys.executable, "-c", IMPORTS]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        hub.shutdown()
    assert done.stdout.splitlines() == [
        "Wrote 2 tasks",
        "acme/shop has no split 'train': pass --split with one of dev, test",
        "acme/unknown is no file, and no dataset that you may read: "
        "check its name, or set HF_TOKEN",
        "cannot read acme/shop.jsonl (No such file or directory): name a file of tasks",
    ], done.stderr
    assert read_tasks(tmp_path / "out") == TASKS
