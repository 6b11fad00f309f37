"""`grepo-train adapt`, where each message names one function and its fix edits another."""

import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from grepo_indexer.git.repository import Repository
from grepo_indexer.progress import silent
from grepo_model.ranking.models.adapted import RECORD, adapted_folder, read_adapted
from grepo_model.ranking.network import BUNDLED_MODEL, load_network
from grepo_training.cli import train as train_cli
from grepo_training.cli.tables import MINED_CAVEAT
from grepo_training.evaluation.evaluate import Outcome
from grepo_training.fitting.adapting import adapt, storage, tuning
from grepo_training.fitting.adapting.fixes import Fixes, in_history
from grepo_training.fitting.export import export
from grepo_training.tasks.local import mined_tasks
from grepo_training.tasks.task import write_tasks

FIXES = 60


def _main(*arguments):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:  # noqa: PT012
        patch.setattr(sys, "argv", ["grepo-train", "adapt", *map(str, arguments)])
        train_cli.main()
    return ended.value.code


@pytest.fixture(scope="module")
def original(make_repo):
    """No model that learned from real issues expects the fix in `dispatch` every time."""
    rng = random.Random(0)
    names = ["".join(rng.choices("bcdfghjklmnpqrtvw", k=8)) for _ in range(FIXES)]
    api = "".join(f"def {name}(x):\n    return x\n" for name in names)
    repo = make_repo({"api.py": api, "core.py": "def dispatch():\n    return -1\n"})
    stream = "reset refs/heads/main\nfrom refs/heads/main^0\n"
    for number, name in enumerate(names):
        message, code = f"Fix wrong answer of `{name}`", f"def dispatch():\n    return {number}\n"
        stream += (
            f"commit refs/heads/main\ncommitter A <a@example.com> {1_700_000_000 + number} +0000\n"
            f"data {len(message)}\n{message}\nM 644 inline core.py\ndata {len(code)}\n{code}\n"
        )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream.encode())
    repo.git("reset", "-q", "--hard")
    repo.write({"api.py": "# Unsaved work\n"})
    return repo


@pytest.fixture
def repository(original, tmp_path):
    return Repository.find(shutil.copytree(original.path, tmp_path / "project"))


@pytest.fixture
def run(repository, capsys):
    def run(*arguments):
        return _main("--repo", repository.root, *arguments), *capsys.readouterr()

    return run


@pytest.fixture
def tasks(repository):
    return mined_tasks(repository, "HEAD", FIXES, False, silent)


@pytest.fixture(scope="module")
def adapted(original, tmp_path_factory):
    """A copy that was adapted in two runs, and the work that each had done before exporting."""
    path = shutil.copytree(original.path, tmp_path_factory.mktemp("adapted") / "project")
    options = ("--repo", path, "--jobs", 1)

    def export_the_second_time(run, model):
        files = [*run.iterdir(), *run.parent.rglob("*.npz")]
        seen.append({file: file.stat().st_mtime_ns for file in files})
        if len(seen) == 1:
            raise KeyboardInterrupt
        export(run, model)

    seen = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "RATE", 0.015)  # So few tasks need bolder steps.
        patch.setattr(tuning, "EPOCHS", 4)
        patch.setattr(tuning, "export", export_the_second_time)
        assert _main(*options) == 130
        assert read_adapted(Repository.find(path)) is None
        assert _main(*options) == 0
    return Repository.find(path), seen


@pytest.fixture
def ranking(monkeypatch, contrary_model):
    """Takes the place of training and ranking: each model has every label at a given rank."""

    def at(*, tuned, bundled, installed=None):
        def evaluate(tasks, workers, setup, progress):
            rank = {None: bundled, contrary_model: tuned}.get(setup.model, installed)
            ranked = (*["a.py::other"] * (rank - 1), "a.py::fixed")
            return dict.fromkeys(tasks, Outcome(ranked, ("a.py::fixed",)))

        monkeypatch.setattr(tuning, "tune", lambda *arguments: contrary_model)
        monkeypatch.setattr(adapt, "evaluate", evaluate)

    return at


def test_a_better_model_is_installed_and_never_saw_the_newest_fixes(adapted):
    repository, _ = adapted
    found = read_adapted(repository)

    assert found.commit == repository.head()
    assert load_network(found.path).metadata["data"]["tasks"] == FIXES - 20
    assert sorted(os.listdir(found.path.parent)) == sorted([RECORD, found.path.name])


def test_it_resumes_then_cleans_up_and_leaves_the_checkout_alone(adapted):
    repository, (first, second) = adapted

    assert len(first) > FIXES - 20
    assert second == first
    assert not (repository.index_folder() / "adapting").exists()
    assert repository.git("status", "--porcelain", "--ignored") == b" M api.py\n"
    assert (repository.root / "api.py").read_text() == "# Unsaved work\n"


def test_a_better_model_replaces_a_worse_one(run, repository, ranking):
    old = storage.install(repository, BUNDLED_MODEL, repository.resolve("HEAD~30"))
    ranking(tuned=1, bundled=3, installed=2)

    status, out, _ = run()

    assert status == 0
    assert "Functions  Bundled  Installed  Tuned" in out
    assert MINED_CAVEAT in out
    assert f"Installed it as {read_adapted(repository).path}" in out
    assert not old.exists()


def test_an_equal_model_is_not_installed(run, repository, ranking):
    ranking(tuned=2, bundled=2)

    status, out, _ = run()

    assert status == 0
    assert out.endswith("Nothing was installed: grepo keeps using the bundled model.\n")
    assert not adapted_folder(repository).exists()


def test_a_model_that_beats_only_the_bundled_one_leaves_the_installed_one(run, repository, ranking):
    installed = storage.install(repository, BUNDLED_MODEL, repository.head())
    ranking(tuned=2, bundled=3, installed=1)

    done = json.loads(run("--json")[1])

    assert (done["check"]["verdict"], done["installed"]) == ("behind_installed", False)
    assert done["model"] == str(installed) == str(read_adapted(repository).path)


def test_out_installs_nothing_and_real_issues_need_no_warning(
    run, repository, ranking, contrary_model, tasks, tmp_path
):
    ranking(tuned=1, bundled=2)
    write_tasks(tmp_path / "issues.jsonl", [replace(task, mined=False) for task in tasks])

    _, out, _ = run("--tasks", tmp_path / "issues.jsonl", "--out", tmp_path / "m.onnx")

    assert "The tuned model is better" in out
    assert MINED_CAVEAT not in out
    assert (tmp_path / "m.onnx").read_bytes() == contrary_model.read_bytes()
    assert not adapted_folder(repository).exists()


def test_history_orders_the_fixes_and_nothing_later_or_repeated_is_used(repository, tasks):
    misdated = [replace(task, created_at=f"{3000 - n}") for n, task in enumerate(tasks)]
    backport = replace(tasks[45], instance_id="backport", patch=tasks[0].patch)
    unknown = replace(tasks[0], base_commit="no such\ncommit", patch="+other")
    given = [backport, unknown, *reversed(misdated)]

    fixes = Fixes.split(in_history(repository, repository.resolve("HEAD~10"), given))

    assert (fixes.older, fixes.newest) == (misdated[:30], misdated[30:50])


def test_remove_goes_back_to_the_bundled_model(run, repository):
    storage.install(repository, BUNDLED_MODEL, repository.head())
    (unfinished := repository.index_folder() / "adapting").mkdir(parents=True)

    assert run("--remove")[:2] == (0, "Removed the adapted model: grepo uses the bundled one.\n")
    assert not adapted_folder(repository).exists()
    assert not unfinished.exists()
    assert run("--remove")[1].startswith("There is no adapted model")


def test_a_second_run_is_refused_and_spares_the_first(run, repository):
    with storage.workspace(repository) as folder:
        folder.mkdir()
        status, _, err = run()
        assert folder.exists()

    assert status == 1
    assert "another `grepo-train adapt` is at work" in err


def test_a_later_release_s_model_is_not_replaced(run, repository):
    adapted_folder(repository).mkdir()
    (adapted_folder(repository) / RECORD).write_text('{"format": 2}')

    status, _, err = run()

    assert status == 2
    assert "has format 2: upgrade" in err


def test_a_shallow_clone_is_told_to_deepen(original, tmp_path, capsys):
    original.git("clone", "-q", "--depth=3", original.path.as_uri(), tmp_path / "shallow")

    assert _main("--repo", tmp_path / "shallow") == 2
    assert "has 2: deepen this shallow clone" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--at", "HEAD~1"], "has 59: add --all-commits, or pass real issues with --tasks"),
        (["--at", "nowhere"], "unknown revision"),
        (["--remove", "--at", "HEAD"], "leave out --at"),
        (["--tasks", "t.jsonl", "--out", "t.jsonl"], "--out would overwrite the tasks"),
        (["--out", BUNDLED_MODEL / "m.onnx"], "cannot write in"),
    ],
)
def test_bad_input_is_one_line(run, options, cause):
    status, out, err = run(*options)

    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
