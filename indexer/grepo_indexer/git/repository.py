"""Finding a repository, and reading commits from git."""

import hashlib
import os
import re
import shutil
import subprocess
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from stat import S_ISDIR

import platformdirs

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git import marker, plain_folder
from grepo_indexer.languages import suffixes

# Git sets these for hooks. Inherited, they would point our commands at another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Left to itself, a git that reads a long history ends up with the whole pack file in memory.
_MEMORY = (
    *("-c", "core.packedGitWindowSize=1m"),
    *("-c", "core.packedGitLimit=16m"),
    *("-c", "core.deltaBaseCacheLimit=16m"),
)
# Reading must neither start a program that the repository names nor fetch from a remote.
_GIT = ("git", "-c", "core.fsmonitor=false", *_MEMORY)
# For a bare repository that `find` has accepted. `--git-dir` would skip the check of its owner.
ALLOW_BARE = ("-c", "safe.bareRepository=all")
_REFUSED_BARE = re.compile(r"cannot use bare repository '(.+)' \(safe", re.DOTALL)
_UNTRACKED = ("--others", "--exclude-standard", "--directory", "--no-empty-directory")
# The second, an empty list of transports, is for a git too old to know the first.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# What can be passed to git as one argument, and is neither an option nor an exclusion (`^main`).
_REVISION = re.compile(r"(?![-^])[^\0\ud800-\udfff]{1,4096}")
_MESSAGE_SEARCH = re.compile(r"^:/|\^\{/")  # :/fix, main^{/fix}


def real_path(path: str | os.PathLike[str], start: Path = Path()) -> Path:
    """Where a folder's name leads from `start`, through `~` and links."""
    try:
        return Path(os.path.realpath(start / os.path.expanduser(path)))
    except ValueError:
        raise InputError(f"{path!r} is not a path: name the repository's folder") from None


def git_environment() -> dict[str, str]:
    """Ours, without the variables that name a repository."""
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


def _environment() -> dict[str, str]:
    return git_environment() | _OFFLINE | {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def _run(folder: Path, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [*_GIT, "-C", str(folder), *arguments],
        input=given,
        capture_output=True,
        env=_environment(),
        check=False,
    )


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: ")


def _lists_any(checkout: Path, folder: Path, *options: str) -> bool:
    """Whether git lists a file of the checkout in this folder, or cannot tell."""
    place = f":(literal){folder.relative_to(checkout).as_posix()}/"
    done = _run(checkout, "ls-files", "--cached", *options, "--", place)
    return bool(done.returncode or done.stdout)


def _is_embedded(bare: Path) -> bool:
    """Whether it came with a working tree's files, or the user only stands in it there."""
    checkout = next(marker.checkouts_around(bare.parent), None)
    is_stood_in = False
    with suppress(OSError):
        is_stood_in = Path.cwd().is_relative_to(bare)
    return checkout is not None and _lists_any(checkout, bare, *_UNTRACKED * is_stood_in)


def _describe(folder: Path) -> list[str] | None:
    """Whether it is in a working tree, the hash, git's folder and the way up. None outside git."""
    asked = ("--is-inside-work-tree", "--show-object-format", "--git-common-dir", "--show-cdup")
    done = _run(folder, "rev-parse", *asked)
    if refused := _REFUSED_BARE.search(os.fsdecode(done.stderr)):
        bare = real_path(refused[1])
        done = _run(folder, *ALLOW_BARE, "rev-parse", *asked)
        if _is_embedded(bare) or done.stdout.startswith(b"true"):  # The latter by `core.worktree`.
            raise InputError(
                f"{bare} is a bare repository inside a working tree, which git's "
                "safe.bareRepository forbids: name the working tree, or move the repository out"
            )
    if not done.returncode:
        return [*os.fsdecode(done.stdout).split("\n"), ""][:4]
    if b"not a git repository" in done.stderr or b"gitfile" in done.stderr:
        return None
    repair = "" if b"safe.directory" in done.stderr else "; correct that, until `git status` works"
    raise GrepoError(f"git cannot open {folder}: {_complaint(done)}{repair}")


def _identity(file: Path) -> tuple[int, ...]:
    """Of a folder, or of a file and its content."""
    try:
        status = os.stat(file)
    except OSError:
        return ()
    return status.st_dev, status.st_ino, 0 if S_ISDIR(status.st_mode) else status.st_mtime_ns


class BlobReader:
    """Streams blobs from one `git cat-file` process."""

    def __init__(self, root: Path, options: tuple[str, ...]) -> None:
        self._root, self._options = root, options
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, blob: str, limit: int) -> bytes | None:
        """The blob's first `limit` bytes, or None if this clone lacks it."""
        process = self._process = self._process or subprocess.Popen(
            [*_GIT, "-C", str(self._root), *self._options, "cat-file", "--batch"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
        )
        assert process.stdin
        assert process.stdout
        with suppress(OSError):
            process.stdin.write(blob.encode() + b"\n")
            process.stdin.flush()
        header = process.stdout.readline().split()
        if header[1:] == [b"missing"]:
            return None
        if len(header) == 3:
            size = int(header[2])
            data = process.stdout.read(min(size, limit))
            left = size - len(data) + 1
            while left and (skipped := process.stdout.read(min(left, 1 << 20))):
                left -= len(skipped)
            if not left:
                return data
        self.close()  # Git exits when a partial clone cannot fetch a blob. The next may be there.
        return None

    def close(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process:  # EPIPE, or on Windows EINVAL.
                self._process = None


@dataclass(frozen=True, slots=True)
class Repository:
    """A working tree, a bare repository or a plain folder."""

    root: Path
    common_dir: Path | None  # None for a folder outside git.
    bare: bool
    object_format: str = "sha1"  # Or "sha256": the hash that names its blobs and commits.
    within: tuple[str, ...] = ()  # If any, the only folders that may be read, each as `pkg/`.
    ignored_by: Path | None = field(default=None, compare=False)  # Around a plain folder.
    note: str | None = field(default=None, compare=False)  # If this is not what one might expect.

    @classmethod
    def find(cls, path: str | os.PathLike[str]) -> "Repository":
        """The repository around `path`, or the folder itself when there is none.

        A folder of source files that its repository ignores altogether is a project of its own.
        """
        folder = real_path(path)
        if not os.path.isdir(folder):
            problem = "is not a folder" if os.path.exists(folder) else "does not exist"
            raise InputError(f"{os.fspath(path)} {problem}: name the repository's folder")
        checkout = next(marker.checkouts_around(folder), None)
        if shutil.which("git") is None:
            if checkout:
                raise GrepoError(
                    f"{checkout} is a git repository, and git is not on the PATH: install git"
                )
            return cls(folder, None, bare=False)
        described = _describe(folder)
        if described is None:
            # Git may have stopped short of a sound one, at a mount point or a ceiling.
            if checkout and (checkout == folder or _describe(checkout) is None):
                raise marker.broken(checkout)
            return cls(folder, None, bare=False)
        inside, hashed, common, up = described
        common_dir = (folder / common).resolve()
        bare = inside != "true"
        root = common_dir if bare else (folder / up).resolve()
        found = cls(root, common_dir, bare, "sha256" if hashed == "sha256" else "sha1")
        if bare or root not in folder.parents:
            return found
        is_passed_over = checkout and root in checkout.parents and os.path.isdir(checkout / ".git")
        if checkout and is_passed_over and common_dir != real_path(checkout / ".git"):
            raise marker.broken(checkout)
        return found if _lists_any(root, folder, *_UNTRACKED) else found._for_unlisted(folder)

    def _for_unlisted(self, folder: Path) -> "Repository":
        if any(path.endswith((*suffixes(), "/")) for path in plain_folder.walk(folder)):
            note = (
                f"the repository {self.root} ignores {folder}, so that folder is searched alone, "
                "without history: name the repository to search it instead"
            )
            return Repository(folder, None, bare=False, ignored_by=self.root, note=note)
        note = f"git lists no file in {folder}, so the repository {self.root} is searched"
        return replace(self, note=note)

    def holds(self, path: str) -> bool:
        """Whether this file or folder, named from the root, may be read."""
        return not self.within or f"{path}/".startswith(self.within)

    @property
    def place(self) -> str:
        """What is read, for a message."""
        return " and ".join(str(self.root / folder) for folder in self.within or [""])

    def footing(self) -> object:
        """Equal for as long as `find` would give the same. It runs no git, unless it must."""
        if self.ignored_by:  # Any rule of that repository may change it.
            return object()
        markers = (folder / ".git" for folder in marker.checkouts_around(self.root))
        files = (self.root, self.common_dir, next(markers, None))
        has_head = self.common_dir is not None and os.path.exists(self.common_dir / "HEAD")
        return has_head, *(_identity(file) for file in files if file)

    def index_folder(self) -> Path:
        """Where the index lives. Linked worktrees share one."""
        identity = self.common_dir or self.root
        label = identity.parent.name if identity.name == ".git" else identity.name
        name = f"{label[:64]}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]}"
        if chosen := os.environ.get("GREPO_INDEX_DIR"):
            return Path(chosen).expanduser().absolute() / name
        if self.common_dir:
            folder = self.common_dir / "grepo"
            # After `sudo grepo`, the folder or just its files may be another user's.
            needed = (
                [folder, *folder.glob("index.sqlite*")] if folder.exists() else [self.common_dir]
            )
            if all(os.access(path, os.W_OK) or not os.path.exists(path) for path in needed):
                return folder
        return platformdirs.user_cache_path("grepo", appauthor=False) / name

    def kept_folder(self, name: str) -> Path:
        """For what cost the user time: not the index's folder or a cache, which people delete."""
        if self.common_dir:
            folder = self.common_dir / f"grepo-{name}"
            if os.path.exists(folder) or os.access(self.common_dir, os.W_OK):
                return folder
        data = platformdirs.user_data_path("grepo", appauthor=False)
        return data / name / self.index_folder().name

    def git(self, *arguments: str, given: bytes = b"") -> bytes:
        """What git prints, with `given` as its input."""
        done = self._run(*arguments, given=given)
        if not done.returncode:
            return done.stdout
        complaint = _complaint(done)
        if "not a git repository" in complaint:
            raise marker.broken(self.root)
        if "index file" in complaint:
            complaint += "; delete git's file `index`, and run `git reset` to make it anew"
        raise GrepoError(f"git {arguments[0]} failed in {self.root}: {complaint}")

    @property
    def _options(self) -> tuple[str, ...]:
        return ALLOW_BARE if self.bare else ()

    def _run(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return _run(self.root, *self._options, *arguments, given=given)

    def head(self) -> str | None:
        """The commit that is checked out. None without git, or before the first commit."""
        return self._commit("HEAD") if self.common_dir else None

    def worktrees(self) -> list[str]:
        """Their folders as git recorded them, which may be gone since."""
        lines = os.fsdecode(self.git("worktree", "list", "--porcelain")).split("\n")
        return [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]

    def remotes(self) -> dict[str, str]:
        """The URL that each fetches from, by name."""
        lines = os.fsdecode(self.git("remote", "--verbose")) if self.common_dir else ""
        return dict(re.findall(r"^(.+)\t(.+) \(fetch\)", lines, re.MULTILINE))

    def resolve(self, revision: str) -> str:
        """The commit that `revision` names."""
        if self.common_dir is None:
            raise InputError(
                f"cannot read revision {revision!r}: {self.root} is not a git repository, "
                "or git is not installed"
            )
        if self.within and _MESSAGE_SEARCH.search(revision):
            raise InputError(
                f"revision {revision!r} would search the messages of commits outside "
                f"{self.place}: name a commit, branch or tag"
            )
        commit = self._commit(revision)
        if commit is not None:
            return commit
        if revision == "HEAD":
            raise InputError(
                f"HEAD names no commit in {self.root} yet: commit something, or name a revision"
            )
        is_shallow = (self.common_dir / "shallow").exists()
        fetch = "deepen this shallow clone (`git fetch --unshallow`)" if is_shallow else "fetch it"
        raise InputError(
            f"unknown revision {revision!r} in {self.root}: check its spelling, or {fetch}"
        )

    def _commit(self, revision: str) -> str | None:
        if not _REVISION.fullmatch(revision):
            return None
        done = self._run("rev-parse", "--verify", "--quiet", revision + "^{commit}")
        return None if done.returncode else done.stdout.decode().strip()

    def tree(self, commit: str) -> dict[str, str]:
        """The blob of each regular file of a commit, by path. No symlinks, no submodules."""
        return self.tree_and_submodules(commit)[0]

    def tree_and_submodules(self, commit: str) -> tuple[dict[str, str], list[str]]:
        try:
            listing = os.fsdecode(self.git("ls-tree", "-r", "-z", "--full-tree", commit))
        except GrepoError:
            if not self.missing(commit):
                raise
            raise InputError(
                f"this clone lacks the files of commit {commit[:12]}, and grepo never fetches: "
                "check that commit out once, or use a full clone"
            ) from None
        entries = [entry.split("\t", 1) for entry in listing.split("\0")[:-1]]
        if self.within:
            entries = [entry for entry in entries if self.holds(entry[1])]
        blobs = {path: header[12:] for header, path in entries if header[:3] == "100"}
        return blobs, [path for header, path in entries if header[:3] == "160"]

    def missing(self, commit: str) -> set[str]:
        """The trees and blobs of a commit that a partial clone has not fetched."""
        done = self._run("rev-list", "--objects", "--no-walk", "--missing=print", commit)
        return {line[1:].decode() for line in done.stdout.split(b"\n") if line.startswith(b"?")}

    def blob_id(self, data: bytes) -> str:
        """The name that git gives this content, so that a checkout and its commit share work."""
        content = b"blob %d\0" % len(data) + data
        return hashlib.new(self.object_format, content, usedforsecurity=False).hexdigest()

    def blobs(self) -> AbstractContextManager[BlobReader]:
        return closing(self.blob_reader())

    def blob_reader(self) -> BlobReader:
        return BlobReader(self.root, self._options)
