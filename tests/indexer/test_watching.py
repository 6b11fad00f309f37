"""A watched listing is as right as a fresh one, for far less work."""

import errno
import os
import random
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from grepo_indexer.errors import GrepoError
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.git.watching import fallback
from grepo_indexer.index import Index
from grepo_indexer.storage.store import Store

if sys.platform != "linux":
    pytest.skip("other systems poll", allow_module_level=True)

from watchdog.observers.inotify_c import InotifyFD

from grepo_indexer.git.watching import notifier

FILES = {"a.py": "a = 1", "pkg/b.py": "b = 1", "pkg/sub/c.py": "c = 1", "notes.txt": ""}


class Watched:
    def __init__(self, index):
        self.index, self.lister, self.root = index, index.lister, index.repository.root
        self.woken = threading.Event()
        self.lister.watch(self.woken.set)
        self.listing()

    def listing(self):
        return self.index.recovering(lambda: self.lister.listing(None))

    def check(self, context=None):
        """Compares with a listing that knows nothing yet."""
        listing = self.listing()
        paths = worktree.list_names(self.lister.repository).paths
        blobs = {
            path: self.lister.repository.blob_id(file.read_bytes())
            for path in paths
            if path.endswith(".py") and (file := self.root / path).is_file()
            if not file.is_symlink()
        }
        assert listing.blobs == blobs, context
        assert listing.other_paths == tuple(p for p in paths if not p.endswith(".py")), context
        assert listing.commit == self.lister.repository.head(), context
        return listing

    def folders(self):
        """Those under the root that the kernel says are watched."""
        infos = [file.read_text() for file in Path("/proc/self/fdinfo").iterdir() if file.exists()]
        fields = [field for info in infos if "inotify" in info for field in info.split()]
        inodes = {int(field[4:], 16) for field in fields if field.startswith("ino:") and field[4:]}
        folders = [folder for folder, _, _ in os.walk(self.root)]
        return {os.path.relpath(f, self.root) for f in folders if os.stat(f).st_ino in inodes}


@pytest.fixture
def watch():
    with ExitStack() as stack:

        def start(path):
            index = Index(path)
            stack.callback(index.close)
            stack.callback(index.lister.unwatch)
            return Watched(index)

        yield start


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def work(monkeypatch):
    """`work(action)` lists the git commands that it runs and the files that it reads."""
    monkeypatch.setattr(worktree, "_SETTLED_NS", -(10**12))

    def record(action):
        done = []

        def spy(owner, name, describe):
            real = getattr(owner, name)
            patch.setattr(owner, name, lambda *a, **k: done.append(describe(a)) or real(*a, **k))

        with monkeypatch.context() as patch:
            spy(subprocess, "Popen", lambda arguments: "git")
            spy(worktree, "read", lambda arguments: f"read {os.path.basename(arguments[0])}")
            action()
        return done

    return record


def test_an_unchanged_tree_runs_no_git_and_reads_no_file(repo, watch, work):
    watched = watch(repo.path)
    first = watched.listing()
    (repo.path / "notes.txt").write_text("not Python")
    assert work(watched.listing) == []
    assert watched.listing() is first


@pytest.mark.parametrize("atomic", [False, True])
def test_a_save_costs_one_file(repo, watch, work, atomic):
    watched = watch(repo.path)
    repo.write({"pkg/b.tmp" if atomic else "pkg/b.py": "b = 20"})
    if atomic:
        (repo.path / "pkg/b.tmp").replace(repo.path / "pkg/b.py")
    assert watched.woken.wait(120)
    assert work(watched.listing) == ["read b.py"]
    watched.check()


def test_a_save_is_seen_though_its_event_is_late(repo, watch, monkeypatch):
    watched = watch(repo.path)
    handle = InotifyFD.handle_event

    def dawdle(self, event):
        threading.Event().wait(0.02)
        handle(self, event)

    monkeypatch.setattr(InotifyFD, "handle_event", dawdle)
    repo.write({"a.py": "a = 2"})
    assert watched.listing().blobs["a.py"] == watched.lister.repository.blob_id(b"a = 2")


def test_only_folders_that_matter_are_watched(make_repo, watch):
    repo = make_repo(FILES | {"build/kept/forced.py": ""})
    junk = ["node_modules/x/y.js", "build/lib/a.py", "pkg/__pycache__/b.pyc", "logs/today.log"]
    repo.write(dict.fromkeys([*junk, "env/pyvenv.cfg", "env/lib/six.py"], ""))
    repo.write({".gitignore": "node_modules/\nbuild\n__pycache__\n*.log"})
    make_repo({"deep/other.py": ""}, repo.path / "nested")
    watched = watch(repo.path)
    expected = {".", "pkg", "pkg/sub", "build", "build/kept", "logs", "env"}
    expected |= {"nested", "nested/.git", ".git", ".git/info", ".git/refs/heads"}
    assert watched.folders() == expected

    repo.write({".gitignore": "logs\nbuild\n__pycache__"})
    watched.check()
    assert watched.folders() == expected - {"logs"} | {"node_modules", "node_modules/x"}


def test_ignore_rules_outside_the_tree(repo, watch, tmp_path, monkeypatch):
    monkeypatch.delenv("GIT_CONFIG_GLOBAL")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    repo.write({"new/n.py": ""})
    watched = watch(repo.path)
    default = tmp_path / ".config/git/ignore"
    default.parent.mkdir(parents=True)
    default.write_text("new")
    assert "new/n.py" not in watched.check().blobs

    (tmp_path / "dotfiles").mkdir()
    (tmp_path / "dotfiles/ignore").touch()
    (tmp_path / "ignore").symlink_to("dotfiles/ignore")
    repo.git("config", "--global", "core.excludesFile", "~/ignore")
    assert "new/n.py" in watched.check().blobs
    (tmp_path / "dotfiles/ignore").write_text("n.py")
    assert "new/n.py" not in watched.check().blobs


def test_a_linked_worktree_follows_its_own_head(repo, watch, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "fix/one", tmp_path / "linked")
    watched = watch(tmp_path / "linked")
    commit = repo.commit({"a.py": "a = 2"})
    assert watched.check().commit != commit
    repo.git("pack-refs", "--all")
    watched.check()
    repo.git("update-ref", "refs/heads/fix/one", commit)
    assert watched.check().commit == commit


def test_a_link_in_place_of_a_tracked_folder(repo, watch, tmp_path):
    watched = watch(repo.path)
    (repo.path / "pkg").rename(tmp_path / "elsewhere")
    (repo.path / "pkg").symlink_to(tmp_path / "elsewhere")
    watched.check()
    (tmp_path / "elsewhere/sub/c.py").write_text("c = 2")
    watched.check()


@pytest.mark.parametrize("moved", ["above/project", "above"])
def test_another_checkout_takes_its_place(make_repo, watch, tmp_path, moved):
    watched = watch(make_repo(FILES, tmp_path / "above/project").path)
    (tmp_path / moved).rename(tmp_path / "old")
    make_repo({"other.py": ""}, tmp_path / "above/project")
    watched.check()
    (watched.root / "other.py").write_text("x = 1")
    assert list(watched.check().blobs) == ["other.py"]


def test_events_outlive_a_listing_that_fails(repo, watch, monkeypatch):
    watched = watch(repo.path)
    repo.write({"a.py": "a = 2"})

    def refuse(*arguments):
        raise GrepoError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "update_stamps", refuse)
        with pytest.raises(GrepoError, match="full"):
            watched.listing()
    watched.check()


@pytest.mark.parametrize(
    ("method", "code", "after"),
    [
        ("_create_inotify_fd", errno.EMFILE, 0),
        ("add_callback", errno.ENOSPC, 0),
        ("add_callback", errno.ENOSPC, 20),
    ],
)
def test_running_out_of_watches(repo, watch, monkeypatch, method, code, after):
    repo.write({f"many/{number}/m.py": "" for number in range(20)})
    real, calls = getattr(InotifyFD, method), []

    def run_out(*arguments):
        calls.append(arguments)
        if len(calls) > after:
            raise OSError(code, "limit reached")
        return real(*arguments)

    monkeypatch.setattr(fallback, "_RETRY_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(InotifyFD, method, run_out)
        watched = watch(repo.path)
        repo.write({"a.py": "a = 2"})
        watched.check()
        assert watched.lister.why_unwatched == "watching failed (limit reached)"
        assert watched.folders() == set()
    repo.write({"a.py": "a = 3"})
    watched.check()
    assert watched.lister.why_unwatched is None


def test_the_queue_overflows(repo, watch, monkeypatch, caplog):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if limit > 100_000:
        pytest.skip("this system's queue is too long to fill")
    watched, resume = watch(repo.path), threading.Event()
    read = InotifyFD._read_event_buffer
    monkeypatch.setattr(
        InotifyFD, "_read_event_buffer", lambda *a, **k: resume.wait() and read(*a, **k)
    )
    for number in range(limit + 5000):  # Two in turn, since the kernel merges equal events.
        os.utime(repo.path / ("notes.txt" if number % 2 else "pkg/b.py"))
    repo.write({"a.py": "a = 2", "new/n.py": ""})
    resume.set()
    watched.check()
    assert "overflowed" in caplog.text
    assert "new" in watched.folders()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("fault", ["dies", "is deaf"])
def test_the_reader_fails(repo, watch, monkeypatch, fault):
    watched = watch(repo.path)
    monkeypatch.setattr(notifier, "_FLUSH_SECONDS", 0.05)
    monkeypatch.setattr(InotifyFD, "handle_event", lambda *_: fault == "dies" and 1 / 0)
    for number in range(2):
        repo.write({"a.py": f"a = {number}0"})
        watched.check()
    assert watched.lister.why_unwatched == "events do not arrive"


def test_a_shared_file_system_is_polled(make_repo, watch, tmp_path, monkeypatch):
    repo = make_repo(FILES, tmp_path / "my share/project")
    mounts = f"/dev/sda / ext4 rw 0 0\nhost:/x {tmp_path}/my\\040share nfs4 rw 0 0\n"
    (tmp_path / "mounts").write_text(mounts)
    monkeypatch.setattr("grepo_indexer.git.mounts.LINUX_MOUNTS", tmp_path / "mounts")
    assert watch(repo.path).lister.why_unwatched.endswith("on a shared file system (nfs4)")
    assert watch(make_repo(FILES, tmp_path / "local").path).lister.why_unwatched is None


def test_no_thread_or_descriptor_is_left(repo, open_index):
    def held():
        return set(threading.enumerate()), set(os.listdir("/proc/self/fd"))

    index = open_index(repo.path)
    index.snapshot()
    before = held()
    Watched(index)
    assert len(held()[0] - before[0]) == 2
    index.lister.unwatch()
    assert held() == before


def random_step(rng, root):
    """Does something to the tree, or fails to, and says what."""

    def folder():
        return "/".join(rng.choices(["p", "q", "build", ":é"], k=rng.randint(1, 3)))

    def file():
        name = rng.choice(["a.py", "b.py", "c.py", "n.txt", "p"])
        return name if rng.random() < 0.2 else f"{folder()}/{name}"

    def existing(kind):
        found = sorted(
            os.path.relpath(f"{place}/{name}", root)
            for place, *names in os.walk(root)
            for name in names[kind]
            if "/.git/" not in f"{place}/{name}/" and name != "keep.py"
        )
        return rng.choice(found or ["none"])

    def write(path, text):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)

    def git(*arguments):
        subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=False)

    def commit():
        git("add", "-A")
        git("commit", "-m", "Change")

    def move(source, target):
        os.rename(root / source, root / target)

    def remove(path):
        (os.unlink if (root / path).is_symlink() else shutil.rmtree)(root / path)

    text, branch = f"x = {rng.random()}", rng.choice(["main", "one", "fix/two"])
    rules = "\n".join(rng.sample(["build/", "q", "*.txt", "b.py", "!b.py", "/p/*", "!p/p"], 2))
    some_folder, some_file = existing(0), existing(1)
    action, *arguments = rng.choice(
        [
            *[(write, file(), text)] * 6,
            *[(write, some_file, text)] * 3,
            *[(move, some_folder, folder())] * 3,
            *[(commit,)] * 2,
            (move, some_file, file()),
            (move, some_folder, "../outside"),
            (move, "../outside", folder()),
            (os.unlink, root / some_file),
            (remove, some_folder),
            (os.makedirs, root / folder()),
            (os.symlink, root / rng.choice([some_folder, some_file]), root / file()),
            (write, rng.choice([".gitignore", f"{some_folder}/.gitignore"]), rules),
            (write, ".git/info/exclude", rules),
            (write, f"{folder()}/{rng.choice(['pyvenv.cfg', 'conda-meta/history'])}", ""),
            (git, "init", f"./{some_folder}"),
            (remove, f"{some_folder}/.git"),
            (git, "add", "-f", f"./{some_file}"),
            (git, "rm", "--cached", f"./{some_file}"),
            (git, "checkout", "-B", branch),
            (git, "checkout", "-f", branch),
            (git, "checkout", "--detach"),
            (git, "reset", rng.choice(["--soft", "--mixed", "--hard"]), "HEAD~"),
            (git, "merge", branch),
            (git, "stash", *rng.choice([["-u"], ["pop"]])),
            (git, "pack-refs", "--all"),
        ]
    )
    with suppress(OSError):
        action(*arguments)
    return action.__name__, *arguments


@pytest.mark.parametrize("seed", range(int(os.environ.get("WATCH_SEEDS", 4))))
def test_random_changes(make_repo, watch, seed):
    rng = random.Random(seed)
    root = make_repo({"keep.py": ""}).path
    if seed % 4 == 3:
        shutil.rmtree(root / ".git")
        assert Repository.find(root).common_dir is None
    watched, steps = watch(root), []
    for _ in range(60):
        steps += [random_step(rng, root) for _ in range(rng.choice([1, 1, 1, 5]))]
        watched.check(steps[-8:])
    assert watched.lister.why_unwatched is None


def test_changes_made_while_it_lists(make_repo, watch):
    rng = random.Random(0)
    root = make_repo({"keep.py": ""}).path
    watched = watch(root)
    for _ in range(6):
        busy = threading.Thread(target=lambda: [random_step(rng, root) for _ in range(25)])
        busy.start()
        while busy.is_alive():
            with suppress(GrepoError):
                watched.listing()
        watched.check()
