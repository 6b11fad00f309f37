"""`workspace/executeCommand`: a method for each command, named after it."""

from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lsprotocol import types

from grepo.lsp import wording
from grepo.lsp.arguments import (
    FileAt,
    Reply,
    Search,
    Suspect,
    SuspectAt,
    Where,
    read_argument,
    read_path,
    sendable,
)
from grepo.lsp.protocol import as_failure
from grepo.lsp.revisions import read_revision
from grepo.lsp.searches import Searches
from grepo.lsp.session import Session
from grepo.lsp.threads import in_thread
from grepo_indexer.errors import GrepoError, InputError

_Params = types.ExecuteCommandParams


class Commands:
    def __init__(self, session: Session, searches: Searches) -> None:
        self._session, self._searches = session, searches

    async def execute(self, params: _Params) -> Any:
        try:
            if params.command not in COMMANDS:
                raise InputError(f"there is no command {params.command}: use {', '.join(COMMANDS)}")
            return await COMMANDS[params.command](self, params)
        except Exception as error:
            raise as_failure(error) from None

    async def localize_issue(self, params: _Params) -> dict[str, Any]:
        given = _argument(params)
        try:
            search = read_argument(Search, given)
            return await self._searches.localize(search, params.work_done_token)
        except GrepoError as error:
            if isinstance(given, dict) and given.get("reveal"):  # Helix only logs an error.
                self._session.show(wording.failure(str(error)), types.MessageType.Error)
            raise

    async def clear_suspects(self, params: _Params) -> None:
        await self._searches.clear()

    async def restore_suspects(self, params: _Params) -> dict[str, Any]:
        return await self._searches.restore(read_argument(Reply, _argument(params)))

    async def locate_suspect(self, params: _Params) -> types.Location | None:
        suspect = read_argument(Suspect, _argument(params))
        root, path = await self._file(suspect)
        return await self._session.locate(root / path, suspect.name)

    async def describe_suspect(self, params: _Params) -> Any:
        session, suspect = self._session, read_argument(SuspectAt, _argument(params))
        root, path = await self._file(suspect)
        spots = [] if suspect.at else await session.spots(session.views(root / path)[0])
        name = next((spot.name for spot in spots if spot.result.name == suspect.name), suspect.name)
        return sendable(asdict(await session.details.read((root, path, name), suspect.at)))

    async def read_revision(self, params: _Params) -> Any:
        file = read_argument(FileAt, _argument(params))
        root, path = await self._file(file)
        return sendable(asdict(await in_thread(lambda: read_revision(root, file.at, path))))

    async def explain_suspect(self, params: _Params) -> None:
        suspect = read_argument(Suspect, _argument(params))
        root, path = await self._file(suspect)
        for mark in self._session.suspects.files.get(root / path, []):
            if mark.result.name == suspect.name:
                return self._session.show(wording.explanation(mark.result))
        raise InputError(f"{suspect.name} is not a suspect now: localize the issue again")

    async def index_status(self, params: _Params) -> Any:
        root = await self._session.choose(read_argument(Where, _argument(params)).repo)
        return sendable(await in_thread(lambda: _status(root, self._session.model)))

    async def prepare(self, params: _Params) -> None:
        root = await self._session.choose(read_argument(Where, _argument(params)).repo)
        self._session.repositories.open(root).retry()

    async def _file(self, given: Suspect | FileAt) -> tuple[Path, str]:
        """The repository's root, and the path in it."""
        session, path, marked = self._session, read_path(given.path), self._session.suspects
        if marked.results and given.root == session.folders.uri(marked.root):
            return marked.root, path
        return await session.choose(given.root), path


COMMANDS: dict[str, Callable[[Commands, _Params], Awaitable[Any]]] = {
    "grepo.localizeIssue": Commands.localize_issue,
    "grepo.clearSuspects": Commands.clear_suspects,
    "grepo.restoreSuspects": Commands.restore_suspects,
    "grepo.locateSuspect": Commands.locate_suspect,
    "grepo.describeSuspect": Commands.describe_suspect,
    "grepo.readRevision": Commands.read_revision,
    "grepo.explainSuspect": Commands.explain_suspect,
    "grepo.indexStatus": Commands.index_status,
    "grepo.prepare": Commands.prepare,
}


def _argument(params: _Params) -> object:
    """Lua writes an empty object as `[]`, and Lisp as `null`."""
    given = list(params.arguments or ())
    return given if len(given) > 1 else (given and given[0]) or {}


def _status(root: Path, model: Path | None) -> dict[str, Any]:
    """From an engine of its own, which neither starts indexing nor waits for a query."""
    from grepo.engine import Engine

    with closing(Engine(root, model=model)) as engine:
        return asdict(engine.status())
