"""The secret that a client shows to `grepo mcp --http`, since any local user can reach a port."""

import json
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs

from grepo.integrations.files import replace
from grepo_indexer.errors import GrepoError
from grepo_indexer.storage import privacy

_FORMAT = 1
_TOKEN = re.compile(r"[\w-]{32,}", re.ASCII)


def token_file() -> Path:
    return platformdirs.user_data_path("grepo", appauthor=False) / "http-token.json"


def read_token() -> str:
    """The user's one token, which is made on first use."""
    path = token_file()
    try:
        if not path.exists():
            _make(path)
        privacy.restrict(path)
        record = json.loads(path.read_bytes())
        if record["format"] > _FORMAT:
            raise GrepoError(f"{path} is from a newer release: upgrade grepo-localizer")
        if not _TOKEN.fullmatch(record["token"]):
            raise ValueError
    except OSError as error:
        raise GrepoError(
            f"cannot keep a token in {path} ({error.strerror}): correct that, or leave out --http"
        ) from error
    except (ValueError, KeyError, TypeError):
        raise GrepoError(f"{path} is damaged: delete it, and a new token is made") from None
    return str(record["token"])


def _make(path: Path) -> None:
    """Of two servers that start together, the first one's token is kept."""
    privacy.make_folder(path.parent)
    draft = path.with_suffix(f".{os.getpid()}")
    record = {"format": _FORMAT, "token": secrets.token_urlsafe(32)}
    replace(draft, json.dumps(record).encode() + b"\n", 0o600)
    try:
        with suppress(FileExistsError):
            os.link(draft, path)
    finally:
        draft.unlink()
