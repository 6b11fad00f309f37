import subprocess

import pytest

from grepo_indexer import workers
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.history import History
from grepo_indexer.languages.python import LANGUAGE
from grepo_indexer.storage.parsing import parse_all

TRAP = "open('imported', 'w').close()"


def test_workers_agree_with_one_process_and_import_nothing_of_the_repository(
    make_repo, open_index, monkeypatch, tmp_path
):
    files = {f"m{number}.py": f"def f{number}(): call({number}" for number in range(210)}
    traps = ["numpy.py", "json.py", "sitecustomize.py", "grepo_indexer/__init__.py"]
    repo = make_repo(files | dict.fromkeys(traps, TRAP))
    alone = open_index(repo.path, jobs=1).snapshot()

    started = []
    start = workers._start_worker
    monkeypatch.setattr(workers, "_start_worker", lambda: started.append(start()) or started[-1])
    monkeypatch.setenv("GREPO_INDEX_DIR", str(tmp_path))
    monkeypatch.chdir(repo.path)
    assert open_index(".", jobs=2).snapshot().files[:] == alone.files[:]
    assert [worker.returncode for worker in started] == [0, 0]
    assert not (repo.path / "imported").exists()


def test_workers_read_the_same_history(make_repo, open_index, monkeypatch, tmp_path):
    def commit(n):
        path, text = (
            (f"m{n % 7}.py", f"def f{n % 3}():\n    return {n}\n")
            if n % 2
            else (
                f"m{n % 5}.go",
                f"package m\nfunc F() {{ {'g(); ' * 20} }}\nfunc G{n % 3}() {{}}\n",
            )
        )
        header = f"commit refs/heads/long\ncommitter A <a@example.com> {n} +0000\ndata 3\nFix\n"
        return f"{header}M 100644 inline {path}\ndata {len(text)}\n{text}\n"

    def records(jobs):
        monkeypatch.setenv("GREPO_INDEX_DIR", str(tmp_path / str(jobs)))
        index = open_index(repo.path, jobs=jobs)
        return History(index).timeline(index.snapshot("long"), None).window.records

    repo = make_repo({"a.py": ""})
    stream = "".join(map(commit, range(450))).encode()
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=repo.path, check=True)
    started, start = [], workers._start_worker
    monkeypatch.setattr(workers, "_start_worker", lambda: started.append(start()) or started[-1])
    alone = records(1)
    assert (len(alone), started) == (450, [])
    assert (records(2), len(started)) == (alone, 2)


def test_a_workers_own_error_is_passed_on(tmp_path):
    with pytest.raises(InputError, match="missing"):
        list(workers.in_workers(Repository.find, [tmp_path / "missing"], 2))


def test_a_worker_that_dies_gives_a_clear_error(monkeypatch):
    start = workers._start_worker

    def start_and_kill():
        worker = start()
        worker.kill()
        return worker

    monkeypatch.setattr(workers, "_start_worker", start_and_kill)
    with pytest.raises(GrepoError, match="a parser process ended early"):
        list(parse_all([(("a", LANGUAGE), b"pass")] * 200, 200, jobs=2))
