"""The Jedi tier, with real Jedi in real processes."""

import os
import subprocess
import sys
import tempfile

import pytest

from grepo_indexer import precise
from grepo_indexer.errors import GrepoError
from grepo_indexer.languages.python.jedi import process, refining
from grepo_indexer.languages.python.linking.resolver import Resolver
from grepo_indexer.precise.mirror import mirror
from grepo_indexer.progress import silent

SHAPES = """
    class Circle:
        def area(self): ...
        def upper(self): ...
    class Square:
        def area(self): ...
    def all_shapes():
        return [Circle()]
    BASES = [Square]
    Chosen = BASES[0]
    """
FILES = {
    "src/pkg/__init__.py": "",
    "src/pkg/shapes.py": SHAPES,
    "src/pkg/draw.py": """
        from pkg import shapes
        def total():
            for shape in shapes.all_shapes():
                "é" * 2, shape.area()
        def shout():
            "text".upper()
        def guess(thing):
            thing.area()
        class Tile(shapes.Chosen):
            def cover(self):
                self.area()
        """,
    "other.py": "class Pen:\n    def ink(self): ...\ndef write():\n    [Pen()][0].ink()",
}
# The real worker, but for a mishap at the `.upper()` of draw.py.
WITH_MISHAP = """
import os, sys, time
from grepo_indexer.languages.python.jedi import worker
find = worker._definitions
def definitions(script, line, column):
    if script.path.name == "draw.py" and line == 6:
        {}
    return find(script, line, column)
worker._definitions = definitions
worker.serve(*sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def refine(index, progress=silent):
    return precise.refine(index, progress, jobs=1)


def callees(index, name, **options):
    snapshot = index.snapshot(**options)
    links = precise.Refined(index, snapshot).links(snapshot.names.index(name))
    return sorted(snapshot.names[node] for node in links.calls)


def test_it_resolves_what_the_fast_resolver_leaves_open(make_repo, open_index, scratch):
    index = open_index(make_repo(FILES).path)
    snapshot = index.snapshot()
    node = snapshot.names.index
    assert callees(index, "total") == ["all_shapes"]
    assert precise.coverage(index, snapshot) == (0, 4)

    assert precise.refine(index, silent, jobs=2) == 4

    fast, both = Resolver(snapshot), precise.Refined(index, snapshot)
    assert precise.coverage(index, snapshot) == (4, 4)
    assert callees(index, "total") == ["Circle.area", "all_shapes"]
    assert (fast.bases(node("Tile")), both.bases(node("Tile"))) == ([], [node("Square")])
    assert callees(index, "Tile.cover") == ["Square.area"]
    assert (fast.links(node("shout")).open, both.links(node("shout")).open) == (("upper",), ())
    area = both.users(node("Circle.area"))
    assert (area.callers, area.possible_callers) == ([node("total")], [node("guess")])
    assert both.users(node("Square")).subclasses == [node("Tile")]
    assert list(scratch.iterdir()) == []


def test_answers_last_until_a_file_that_they_rest_on_changes(make_repo, open_index):
    repo = make_repo(FILES)
    index = open_index(repo.path)
    refine(index)
    assert refine(open_index(repo.path)) == 0

    repo.write({"src/pkg/shapes.py": SHAPES.replace("[Circle()]", "[Square()]")})

    assert callees(index, "total") == ["all_shapes"]
    assert callees(index, "write") == ["Pen", "Pen.ink"]
    assert callees(index, "total", at="HEAD") == ["Circle.area", "all_shapes"]
    assert refine(index) == 2
    assert callees(index, "total") == ["Square.area", "all_shapes"]


def test_a_module_or_a_method_that_was_missing_is_a_dependency(make_repo, open_index):
    caller = "import late\ndef {}():\n    late.PENS[0].{}()"
    files = {"a.py": caller.format("a", "ink"), "b.py": caller.format("b", "dry")}
    repo = make_repo(FILES | files)
    index = open_index(repo.path)
    refine(index)

    repo.write({"late.py": "class P:\n    def ink(s): ...\n    def dry(s): ...\nPENS = [P()]"})

    assert refine(index) == 3
    assert (callees(index, "a"), callees(index, "b")) == (["P.ink"], ["P.dry"])


def test_a_save_during_the_copy_leaves_no_wrong_answer(make_repo, open_index, monkeypatch):
    repo = make_repo(FILES)
    index = open_index(repo.path)
    read = index.sources

    def save_and_read(*arguments):
        repo.write({"src/pkg/shapes.py": SHAPES.replace("[Circle()]", "[Square()]")})
        return read(*arguments)

    monkeypatch.setattr(index, "sources", save_and_read)
    refine(index)

    assert callees(index, "total", at="HEAD") == ["all_shapes"]


def test_djangos_source_is_not_hidden_by_its_stubs(make_repo, open_index):
    files = {
        "django/__init__.py": "",
        "django/shortcuts.py": FILES["other.py"] + "\ndef redirect():\n    return Pen()",
        "app.py": "from django.shortcuts import redirect\ndef view():\n    [redirect()][0].ink()",
    }
    index = open_index(make_repo(files).path)
    refine(index)
    assert callees(index, "view") == ["Pen.ink", "redirect"]


def test_a_bare_repository(make_repo, open_index, tmp_path):
    make_repo(FILES).git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    index = open_index(tmp_path / "bare.git")
    refine(index)
    assert callees(index, "total") == ["Circle.area", "all_shapes"]


@pytest.mark.parametrize(
    "mishap",
    [
        "os._exit(3)",
        "worker._limit(0.01); sum(iter(lambda: 1, 0))",
        "raise RecursionError",
    ],
    ids=["crash", "spin", "exception"],
)
def test_a_mishap_costs_at_most_the_rest_of_one_file(make_repo, open_index, monkeypatch, mishap):
    monkeypatch.setattr(process, "_WORKER", (sys.executable, "-c", WITH_MISHAP.format(mishap)))
    index = open_index(make_repo(FILES | {"z.py": FILES["other.py"].replace("write", "z")}).path)

    assert refine(index) == 5

    snapshot = index.snapshot()
    assert callees(index, "total") == ["Circle.area", "all_shapes"]
    assert precise.Refined(index, snapshot).links(snapshot.names.index("shout")).open == ("upper",)
    assert callees(index, "z") == ["Pen", "Pen.ink"]
    assert refine(index) == 0


def test_a_file_that_takes_too_long_is_given_up(make_repo, open_index, monkeypatch):
    monkeypatch.setattr(process, "_CPU_SECONDS", 0.001)
    index = open_index(make_repo(FILES).path)
    assert refine(index) == 4
    assert callees(index, "total") == ["all_shapes"]


def test_a_worker_that_sleeps_forever_is_killed(make_repo, open_index, monkeypatch):
    asleep = WITH_MISHAP.format("time.sleep(9999)")
    monkeypatch.setattr(process, "_WORKER", (sys.executable, "-c", asleep))
    monkeypatch.setattr(process, "_WALL_SECONDS", 2)
    assert refine(open_index(make_repo(FILES).path)) == 4


def test_a_worker_that_has_grown_is_replaced(make_repo, open_index, monkeypatch, tmp_path):
    starts = tmp_path / "starts"
    grown = (
        "import sys; from grepo_indexer.languages.python.jedi import worker;"
        "worker._MOST_BLOCKS = 0;"
        f"open({str(starts)!r}, 'ab', 0).write(b'.'); worker.serve(*sys.argv[1:])"
    )
    monkeypatch.setattr(process, "_WORKER", (sys.executable, "-c", grown))
    index = open_index(make_repo(FILES).path)
    refine(index)
    assert starts.read_text() == ".."
    assert callees(index, "total") == ["Circle.area", "all_shapes"]


def test_a_worker_that_cannot_start_is_an_error(make_repo, open_index, monkeypatch):
    monkeypatch.setattr(process, "_WORKER", (sys.executable, "-c", "import no_such_jedi"))
    index = open_index(make_repo(FILES).path)
    with pytest.raises(GrepoError, match="Jedi did not start"):
        refine(index)
    assert precise.coverage(index, index.snapshot()).done < 4


def test_it_can_be_stopped_and_resumed(make_repo, open_index, monkeypatch, scratch):
    index = open_index(make_repo(FILES).path)

    def stop_at_the_last_file(stage, done, total):
        if "Jedi" in stage and done == total - 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        refine(index, stop_at_the_last_file)

    assert list(scratch.iterdir()) == []
    assert refine(index) == 1
    assert callees(index, "total") == ["Circle.area", "all_shapes"]


def test_a_damaged_row_is_resolved_again(make_repo, open_index):
    index = open_index(make_repo({"other.py": FILES["other.py"]}).path)
    refine(index)
    with index.store.writing() as db:
        db.execute("UPDATE precise SET answer_json = substr(answer_json, 2)")
    assert callees(index, "write") == ["Pen"]
    assert refine(index) == 1


def test_only_abandoned_copies_are_removed(make_repo, open_index, scratch):
    fcntl = pytest.importorskip("fcntl")
    for name in ("grepo-jedi-abandoned", "grepo-jedi-held", "another"):
        (scratch / name / "tree").mkdir(parents=True)
        os.utime(scratch / name, (0, 0))
    held = os.open(scratch / "grepo-jedi-held", os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    refine(open_index(make_repo({"other.py": FILES["other.py"]}).path))
    os.close(held)
    assert sorted(path.name for path in scratch.iterdir()) == ["another", "grepo-jedi-held"]


def test_the_repository_is_never_run(make_repo, open_index, monkeypatch, tmp_path):
    """Jedi imports `gi`, and whatever has no source, if its own interpreter can find them."""
    ran = tmp_path / "ran"
    mark = f"open({str(ran)!r}, 'w').close()\nthing = 1"
    uses = "".join(f"import {name}\n[{name}.thing][0].ink()\n" for name in ("gi", "built"))
    repo = make_repo({"gi.py": mark, "built.py": mark, "other.py": f"{FILES['other.py']}\n{uses}"})
    subprocess.run([sys.executable, "-m", "compileall", "-bq", repo.path / "built.py"], check=True)
    repo.write({"built.py": None})
    monkeypatch.setenv("PYTHONPATH", str(repo.path))
    monkeypatch.chdir(repo.path)
    index = open_index(repo.path)

    refine(index)

    assert callees(index, "write") == ["Pen", "Pen.ink"]
    assert not ran.exists()


def test_a_path_that_leads_out_of_the_copy_is_not_written(scratch):
    paths = ["../../out.py", "x" * 300 + ".py", "a.py"]
    with mirror([(path, "pass") for path in paths], "Jedi") as copy:
        assert list(scratch.rglob("*.py")) == [copy.tree / "a.py"]
        assert list(map(copy.read, paths)) == [b"", b"", b"pass"]


def test_only_a_few_files_are_held_decoded(make_repo, open_index, monkeypatch):
    monkeypatch.setattr(refining, "_FILES_AT_ONCE", 2)
    files = {f"m{n}.py": FILES["other.py"].replace("write", f"write{n}") for n in range(5)}
    index = open_index(make_repo(files).path)
    snapshot = index.snapshot()
    decoded = []

    refine(index, lambda *_: decoded.append(sum("scopes" in vars(f) for f in snapshot.files)))

    assert max(decoded) == 2
    assert [callees(index, f"write{n}") for n in range(5)] == [["Pen", "Pen.ink"]] * 5


def test_a_query_never_imports_jedi(make_repo):
    code = (
        "import sys; from grepo_indexer import precise, index; i = index.Index(sys.argv[1]);"
        "precise.Refined(i, i.snapshot()).links(1); assert 'jedi' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, make_repo(FILES).path], check=True)
