"""A working tree of our own, in which a repository's code may be changed and run."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from grepo_indexer.git.repository import Repository
from grepo_indexer.index import Index
from grepo_indexer.runs.commands.launch import Launch
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.recording.environments import SANDBOX, Needs, environment_for, variables
from grepo_training.tasks.recording.records import Fault, with_faults
from grepo_training.tasks.repos import git
from grepo_training.tasks.task import Task


class Checkout:
    def __init__(self, root: Path, index: Index, scratch: Path) -> None:
        self.root, self.index, self._scratch = root, index, scratch

    def write(self, path: str, text: str) -> None:
        (self.root / path).write_text(text, "utf-8")
        self._forget_bytecode([path])

    def plant(self, faults: list[Fault]) -> None:
        texts = self.index.sources(self.index.snapshot(tests=False), {it.path for it in faults})
        for path, text in texts.items():
            self.write(path, with_faults(text, [it for it in faults if it.path == path]))

    def apply(self, patch: str, *, reverse: bool = False) -> None:
        options = ("--whitespace=nowarn", *["--reverse"] * reverse)
        self.index.repository.git("apply", *options, given=patch.encode(errors="replace"))
        self._forget_bytecode(it.new_path for it in read_patch(patch) if it.new_path)

    @contextmanager
    def launching(self, needs: Needs, seconds: float) -> Iterator[Launch]:
        when = self.index.repository.git("show", "--no-patch", "--format=%cs", "HEAD")
        day = date.fromisoformat(when.decode().strip())
        environment = environment_for(needs, day, self._scratch / "environments")
        for path, text in needs.files.items():
            if (self.root / path).parent.is_dir() and not (self.root / path).exists():
                self.write(path, text)
        with TemporaryDirectory(ignore_cleanup_errors=True) as home:
            env = variables(needs, environment, self.root, Path(home))
            yield Launch(self.root, seconds, env=env, wrapper=SANDBOX)

    def _forget_bytecode(self, paths: Iterable[str]) -> None:
        """Python would take an edit of the same size, in the same second, for none."""
        for file in map(self.root.joinpath, paths):
            for compiled in file.parent.glob(f"__pycache__/{file.stem}.*"):
                compiled.unlink()


@contextmanager
def checked_out(source: Repository, task: Task, scratch: Path) -> Iterator[Checkout]:
    """At the task's base commit. The `source` is only read."""
    name = task.repo.replace("/", "__")
    clone, commit = scratch / "repos" / name, source.resolve(task.base_commit)
    clone.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        root = _free_place(scratch / "checkouts" / name, stack)
        with FileLock(f"{clone}.lock"):
            if not clone.exists():
                origin = str(source.common_dir)
                git(clone.parent, "clone", "--bare", "--shared", "--quiet", origin, name)
            if not (root / ".git").exists():
                options = ("--force", "--detach", "--no-checkout")
                git(clone, "worktree", "add", *options, str(root), commit, bare=True)
        git(root, "checkout", "--quiet", "--force", "--detach", commit)
        git(root, "clean", "--quiet", "--force", "-dx", "--exclude=__pycache__")
        yield Checkout(root, stack.enter_context(closing(Index(root, jobs=1))), scratch)


def _free_place(stem: Path, stack: ExitStack) -> Path:
    stem.parent.mkdir(parents=True, exist_ok=True)
    number = 0
    while True:
        with suppress(Timeout):
            stack.enter_context(FileLock(f"{stem}-{number}.lock", timeout=0))
            return Path(f"{stem}-{number}")
        number += 1
