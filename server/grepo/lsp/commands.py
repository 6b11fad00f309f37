"""`workspace/executeCommand`: a method for each command, named after it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from grepo.lsp.arguments import (
    FileAt,
    FileOfCommit,
    Reply,
    RunOfFile,
    RunOfTest,
    Search,
    Suspect,
    SuspectAt,
    Where,
    read_argument,
    read_path,
    sendable,
)
from grepo.lsp.protocol import as_failure, in_thread, work_done
from grepo.lsp.runs import Runs
from grepo.lsp.session import Session
from grepo.lsp.showing import wording
from grepo.lsp.showing.diagnostics import Diagnostics
from grepo.lsp.showing.suspects import Suspects
from grepo.lsp.workspace.documents import Document, buffer_texts, read_revision
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.escapes import printable
from grepo_model.request import MAX_TOP
from grepo_model.results import Localization, Result

_log = logging.getLogger(__name__)

_PREFETCHED = 10
_SUPERSEDED = "a newer command replaced this search"
_Params = types.ExecuteCommandParams


class Searches:
    """The commands that replace the marks. Of those that run at once, only the newest counts."""

    def __init__(self, session: Session, diagnostics: Diagnostics, runs: Runs) -> None:
        self._session, self._diagnostics, self._runs = session, diagnostics, runs
        self._newest: asyncio.Task[Any] | None = None

    async def localize(self, search: Search, token: types.ProgressToken | None) -> dict[str, Any]:
        session = self._session
        buffers = [] if search.at else session.documents.recent()
        with self._superseding():
            root = await session.choose(search.repo)
            repository = session.repositories.open(root)
            async with work_done(session.client, token, "Localizing the issue") as report:
                found = await repository.search(
                    lambda engine, progress: engine.localize(
                        search, progress, buffer_texts(buffers, root)
                    ),
                    report,
                )
            repository.retry()
            _log.info("found %d suspects in %s", len(found.results), root)
            current = await self._mark(root, found, buffers)
        answer, at = (found, found.commit) if search.at else (current, None)
        if search.reveal:
            await self._reveal(answer, at)
        return self._reply(root, answer)

    async def run(self, asked: RunOfFile, token: types.ProgressToken | None) -> dict[str, Any]:
        session = self._session
        with self._superseding():
            root, file = await session.choose(asked.file), session.folders.path(asked.file)
            async with work_done(session.client, token, printable(f"Running {file.name}")) as tell:
                found, ran = await self._runs.localize(asked, root, file, tell)
            session.repositories.open(root).retry()
            current = await self._mark(root, found, [])
        if asked.reveal:
            await self._reveal(current, None)
        return self._reply(root, current, ran)

    async def restore(self, earlier: Reply) -> dict[str, Any]:
        if len(earlier.results) > MAX_TOP:
            raise InputError(f"a reply has {MAX_TOP} results at most: send one as it came")
        results = _with_read_paths(earlier.results)
        groups = tuple(replace(it, results=_with_read_paths(it.results)) for it in earlier.failures)
        answer = {field.name: getattr(earlier, field.name) for field in fields(Localization)}
        found = replace(Localization(**answer), results=results, failures=groups)
        with self._superseding():
            root = await self._session.choose(earlier.root)
            return self._reply(root, await self._mark(root, found, []), earlier.ran)

    async def clear(self) -> None:
        with self._superseding():
            await self._show(Suspects())

    async def _mark(self, root: Path, found: Localization, ranked: list[Document]) -> Localization:
        """Returns it with today's lines. `ranked` has the buffers as the query read them."""
        session, suspects = self._session, Suspects(root, found)
        then = {one.file: one.lines for one in reversed(ranked) if one.file in suspects.files}
        now = {file: session.views(file)[0].lines for file in suspects.files}

        def follow() -> Localization:
            for file, lines in then.items():
                suspects.located(file, lines)
            return suspects.up_to_date(found, now)

        current = await in_thread(follow)
        if not session.folders.reaches(root):  # Its folder was removed meanwhile.
            raise asyncio.CancelledError
        await self._show(suspects)
        if session.settings.hover:
            first = found.results[:_PREFETCHED]
            session.details.prefetch((root, result.path, result.name) for result in first)
        return current

    async def _show(self, suspects: Suspects) -> None:
        self._session.replace_marks(suspects)
        await asyncio.shield(self._diagnostics.replace())  # Or some files would keep the old hints.

    async def _reveal(self, found: Localization, at: str | None) -> None:
        session = self._session
        session.show(wording.summary(found, listed=session.settings.diagnostics, at=at))
        if session.suspects.results and session.declared("window.show_document.support"):
            first = session.suspects.results[0]
            if location := await session.locate(session.suspects.root / first.path, first.name):
                params = types.ShowDocumentParams(
                    location.uri, take_focus=True, selection=location.range
                )
                session.client.window_show_document(params)

    def _reply(self, root: Path, found: Localization, ran: str | None = None) -> dict[str, Any]:
        reply: dict[str, Any] = sendable(asdict(found) | ({"ran": ran} if ran else {}))
        return reply | {"root": self._session.folders.uri(root)}

    @contextmanager
    def _superseding(self) -> Iterator[None]:
        older, self._newest = self._newest, (task := asyncio.current_task())
        if older is not None:
            older.cancel()
        try:
            yield
        except asyncio.CancelledError:
            if self._newest is task:
                raise
            raise JsonRpcRequestCancelled(_SUPERSEDED) from None
        finally:
            if self._newest is task:
                self._newest = None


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
        with self._revealing_errors(given := _argument(params)):
            search = read_argument(Search, given)
            return await self._searches.localize(search, params.work_done_token)

    async def localize_test(self, params: _Params) -> dict[str, Any]:
        with self._revealing_errors(given := _argument(params)):
            return await self._searches.run(read_argument(RunOfTest, given), params.work_done_token)

    async def localize_script(self, params: _Params) -> dict[str, Any]:
        with self._revealing_errors(given := _argument(params)):
            return await self._searches.run(read_argument(RunOfFile, given), params.work_done_token)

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
        located = [] if suspect.at else await session.located(session.views(root / path)[0])
        name = next((one.name for one in located if one.result.name == suspect.name), suspect.name)
        return sendable((await session.details.read((root, path, name), suspect.at)).to_reply())

    async def read_revision(self, params: _Params) -> Any:
        file = read_argument(FileAt, _argument(params))
        root, path = await self._file(file)
        return sendable(asdict(await in_thread(lambda: read_revision(root, file.at, path))))

    async def read_commit(self, params: _Params) -> Any:
        file = read_argument(FileOfCommit, _argument(params))
        root, path = await self._file(file)
        old_path = read_path(file.old_path) if file.old_path else None
        return sendable(await in_thread(lambda: _file_sides(root, file.at, path, old_path)))

    async def explain_suspect(self, params: _Params) -> None:
        suspect = read_argument(Suspect, _argument(params))
        root, path = await self._file(suspect)
        for tracked in self._session.suspects.files.get(root / path, []):
            if tracked.result.name == suspect.name:
                return self._session.show(wording.explanation(tracked.result))
        raise InputError(f"{suspect.name} is not a suspect now: localize the issue again")

    async def index_status(self, params: _Params) -> Any:
        root = await self._session.choose(read_argument(Where, _argument(params)).repo)
        return sendable(await in_thread(lambda: _status(root, self._session.model)))

    async def prepare(self, params: _Params) -> None:
        root = await self._session.choose(read_argument(Where, _argument(params)).repo)
        self._session.repositories.open(root).retry()

    @contextmanager
    def _revealing_errors(self, given: object) -> Iterator[None]:
        try:
            yield
        except GrepoError as error:
            if isinstance(given, dict) and given.get("reveal"):  # Helix only logs an error.
                self._session.show(wording.failure(str(error)), types.MessageType.Error)
            raise

    async def _file(self, given: Suspect | FileAt) -> tuple[Path, str]:
        """The repository's root, and the path in it."""
        session, path, marked = self._session, read_path(given.path), self._session.suspects
        if marked.results and given.root == session.folders.uri(marked.root):
            return marked.root, path
        return await session.choose(given.root), path


COMMANDS: dict[str, Callable[[Commands, _Params], Awaitable[Any]]] = {
    "grepo.localizeIssue": Commands.localize_issue,
    "grepo.localizeTest": Commands.localize_test,
    "grepo.localizeScript": Commands.localize_script,
    "grepo.clearSuspects": Commands.clear_suspects,
    "grepo.restoreSuspects": Commands.restore_suspects,
    "grepo.locateSuspect": Commands.locate_suspect,
    "grepo.describeSuspect": Commands.describe_suspect,
    "grepo.readRevision": Commands.read_revision,
    "grepo.readCommit": Commands.read_commit,
    "grepo.explainSuspect": Commands.explain_suspect,
    "grepo.indexStatus": Commands.index_status,
    "grepo.prepare": Commands.prepare,
}


def _argument(params: _Params) -> object:
    """Lua writes an empty object as `[]`, and Lisp as `null`."""
    given = list(params.arguments or ())
    return given if len(given) > 1 else (given and given[0]) or {}


def _with_read_paths(results: tuple[Result, ...]) -> tuple[Result, ...]:
    return tuple(replace(one, path=read_path(one.path)) for one in results)


def _file_sides(root: Path, commit: str, path: str, old_path: str | None) -> dict[str, Any]:
    from grepo.engine import Engine

    with closing(Engine(root)) as engine:
        return asdict(engine.file_sides(commit, path, old_path))


def _status(root: Path, model: Path | None) -> dict[str, Any]:
    """From an engine of its own, which neither starts indexing nor waits for a query."""
    from grepo.engine import Engine

    with closing(Engine(root, model=model)) as engine:
        return asdict(engine.status())
