import pytest

from grepo_indexer.errors import GrepoError
from grepo_indexer.languages import workers
from grepo_indexer.languages.python import LANGUAGE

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


def test_a_worker_that_dies_gives_a_clear_error(monkeypatch):
    start = workers._start_worker

    def start_and_kill():
        worker = start()
        worker.kill()
        return worker

    monkeypatch.setattr(workers, "_start_worker", start_and_kill)
    with pytest.raises(GrepoError, match="a parser process ended early"):
        list(workers.parse_all([(("a", LANGUAGE), b"pass")] * 200, 200, jobs=2))
