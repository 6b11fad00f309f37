"""The files of a user's own model: on disk already, or from Hugging Face."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from grepo_indexer.errors import GrepoError, InputError

_SAMPLES = 64
_SAMPLE_BYTES = 16 << 10


class NotDownloadedError(GrepoError):
    """The caller cannot wait for a download."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not downloaded yet: run `grepo index`, with the same options")


class Hosted:
    """`owner/name` or `owner/name/file`. What is downloaded is used without the network."""

    def __init__(self, name: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # One line for a failure.
        self.name = name
        owner, project, *file = name.split("/")
        self.project, self.file = f"{owner}/{project}", "/".join(file)

    def cached(self, file: str) -> Path | None:
        return Path(found) if isinstance(found := self._look_up(file), str) else None

    def knows_of(self, file: str) -> bool:
        """Whether the cache has it, or has the record that the project lacks it."""
        return self._look_up(file) is not None

    def record_absence(self, file: str, downloaded: Path) -> None:
        """As Hugging Face's client does after a 404, though not after one from every mirror."""
        snapshot = next(up for up in downloaded.parents if up.parent.name == "snapshots")
        record = snapshot.parents[1] / ".no_exist" / snapshot.name / file
        try:
            record.parent.mkdir(parents=True, exist_ok=True)
            record.touch()
        except OSError as error:
            raise self._failure(error) from error

    def files(self) -> list[str]:
        from huggingface_hub import HfApi

        try:  # With no network, `list_repo_files` would try again for half a minute.
            return [file.rfilename for file in HfApi().model_info(self.project).siblings or ()]
        except Exception as error:  # Those of its HTTP client and its own share no other base.
            raise self._failure(error) from error

    def download(self, files: Sequence[str]) -> Path:
        """Gives the last. Put the weights there: that they are cached then says that all is."""
        from huggingface_hub import hf_hub_download

        try:
            return [Path(hf_hub_download(self.project, file)) for file in files][-1]
        except Exception as error:
            raise self._failure(error) from error

    def _look_up(self, file: str) -> object:
        from huggingface_hub import try_to_load_from_cache

        try:
            return try_to_load_from_cache(self.project, file)
        except (OSError, ValueError) as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> GrepoError:
        status = getattr(getattr(error, "response", None), "status_code", None)
        start = f"cannot download {self.name} from Hugging Face"
        if status in (401, 403, 404) or type(error).__name__ == "HFValidationError":
            return InputError(
                f"{start} ({f'HTTP {status}' if status else 'no such name'}), and there is no such "
                "path: check the name, or set HF_TOKEN if it is private"
            )
        if isinstance(error, OSError) and error.filename:
            return GrepoError(f"{start} ({error.strerror}): set HF_HOME to a folder with room")
        cause = f"HTTP {status}" if status else type(error).__name__
        return GrepoError(
            f"{start} ({cause}): check the network and HF_HUB_OFFLINE, "
            "or give a copy's path to --encoder or --llm"
        )


def local_path(name: str, role: str) -> Path | None:
    """None for a name on Hugging Face."""
    if not os.path.isabs(name):
        return None
    if not os.path.exists(name):
        other = "or set llm-url for a server's" if role == "LLM" else "or OWNER/NAME"
        raise InputError(
            f"the {role} {name} does not exist: check the path, "
            f"or write a Hugging Face model as OWNER/NAME/FILE.gguf, {other}"
        )
    return Path(name)


def damaged(role: str, path: Path, cause: str) -> InputError:
    """In Hugging Face's cache the path is a link, and deleting only that would download nothing."""
    return InputError(
        f"the {role} {path} {cause}: delete {os.path.realpath(path)} and get it again, "
        "or choose another"
    )


def stamp(files: Sequence[Path]) -> object:
    """It changes when one of them is replaced."""
    return tuple((status.st_mtime_ns, status.st_size) for status in map(os.stat, files))


def fingerprint(path: Path, role: str) -> str:
    """Of samples, since a model may take gigabytes, and training changes all its weights."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            digest = hashlib.sha256(str(size).encode())
            for start in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(start)
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise InputError(
            f"cannot read the {role} {path} ({error.strerror}): check the file"
        ) from error
    return digest.hexdigest()
