"""`grepo watch`, as a process."""

import os
import shutil
import signal
from contextlib import ExitStack

import pytest

from grepo_indexer.history import History
from grepo_indexer.index import Index


@pytest.fixture
def watch(grepo):
    """`watch(folder)` starts it, and gives the process and a function that reads up to a line."""
    with ExitStack() as stack:

        def start(folder, **variables):
            process = grepo.start("watch", cwd=folder, env=os.environ | variables)
            stack.enter_context(process)
            stack.callback(process.kill)

            def read_until(start):
                lines = []
                while not lines or not lines[-1].startswith(start):
                    lines.append(process.stderr.readline().decode())
                    assert lines[-1], lines
                return [line.strip() for line in lines]

            return process, read_until

        yield start


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_indexes_saves_and_commits_until_it_is_stopped(watch, shop, processes_in, stop):
    first = shop.git("rev-parse", "HEAD")
    process, read_until = watch(shop.path)

    started = read_until("Indexed")
    shop.write({"shop/new/tax.py": "def tax():\n    return 1\n"})
    saved = read_until("Parsed")
    second = shop.commit()
    committed = read_until("Indexed")
    process.send_signal(stop)

    assert started == [
        f"Watching {shop.path}. Press Ctrl-C to stop.",
        "Parsed 5 new or changed files.",
        f"Indexed the history of {first[:12]}.",
    ]
    assert saved == ["Parsed 1 new or changed file."]
    assert committed == [f"Indexed the history of {second[:12]}."]
    assert (process.communicate(timeout=300), process.returncode) == ((b"", b""), 0)
    assert processes_in(shop.path) == {}
    index = Index(shop.path)
    assert (index.survey().pending, History(index).coverage(second)) == ([], (2, 2))
    index.close()


def test_it_polls_a_folder_that_it_cannot_watch(watch, shop):
    shutil.rmtree(shop.path / ".git")
    _, read_until = watch(shop.path, GREPO_POLL="1")

    assert read_until("Polling")[-1] == "Polling for changes, because GREPO_POLL is set."
    shop.write({"shop/tax.py": "def tax():\n    return 1\n"})
    assert read_until("Parsed") == ["Parsed 1 new or changed file."]


def test_it_outlasts_a_branch_without_python_and_a_deleted_index(watch, shop):
    _, read_until = watch(shop.path)
    read_until("Indexed")

    shop.git("switch", "-q", "--orphan", "pages")
    read_until("no source files in")
    shutil.rmtree(shop.path / ".git/grepo")
    shop.git("switch", "-q", "main")

    assert any("was deleted or replaced" in line for line in read_until("Indexed"))


def test_a_folder_without_python_is_refused(grepo, tmp_path):
    assert "no source files in" in grepo.refusal("watch", cwd=tmp_path)
