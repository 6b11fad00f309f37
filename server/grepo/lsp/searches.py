"""The commands that replace the marks. Of those that run at once, only the newest counts."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from grepo.lsp import wording
from grepo.lsp.arguments import Reply, Search, read_path, sendable
from grepo.lsp.documents import Document, buffer_texts
from grepo.lsp.hints import Hints
from grepo.lsp.progress import work_done
from grepo.lsp.session import Session
from grepo.lsp.suspects import Suspects
from grepo.lsp.threads import in_thread
from grepo_indexer.errors import InputError
from grepo_model.request import MAX_TOP, Request
from grepo_model.results import Localization

_log = logging.getLogger(__name__)

_PREFETCHED = 10
_SUPERSEDED = "a newer command replaced this search"


class Searches:
    def __init__(self, session: Session, hints: Hints) -> None:
        self._session, self._hints = session, hints
        self._newest: asyncio.Task[Any] | None = None

    async def localize(self, search: Search, token: types.ProgressToken | None) -> dict[str, Any]:
        session = self._session
        request = Request(**{field.name: getattr(search, field.name) for field in fields(Request)})
        buffers = [] if request.at else session.documents.recent()
        with self._superseding():
            root = await session.choose(search.repo)
            served = session.repositories.open(root)
            async with work_done(session.client, token, "Localizing the issue") as report:
                found = await served.search(
                    lambda engine, progress: engine.localize(
                        request, progress, buffer_texts(buffers, root)
                    ),
                    report,
                )
            served.retry()
            _log.info("found %d suspects in %s", len(found.results), root)
            current = await self._mark(root, found, buffers)
        answer, at = (found, found.commit) if request.at else (current, None)
        if search.reveal:
            session.show(wording.summary(answer, listed=session.settings.diagnostics, at=at))
            await self._reveal_first()
        return self._reply(root, answer)

    async def restore(self, earlier: Reply) -> dict[str, Any]:
        if len(earlier.results) > MAX_TOP:
            raise InputError(f"a reply has {MAX_TOP} results at most: send one as it came")
        results = tuple(replace(one, path=read_path(one.path)) for one in earlier.results)
        found = Localization(earlier.commit, results, earlier.files, earlier.tests, earlier.notes)
        with self._superseding():
            root = await self._session.choose(earlier.root)
            return self._reply(root, await self._mark(root, found, []))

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
                suspects.spots(file, lines)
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
        await asyncio.shield(self._hints.replace())  # Or some files would keep the old hints.

    async def _reveal_first(self) -> None:
        session = self._session
        if session.suspects.results and session.declared("window.show_document.support"):
            first = session.suspects.results[0]
            if location := await session.locate(session.suspects.root / first.path, first.name):
                params = types.ShowDocumentParams(
                    location.uri, take_focus=True, selection=location.range
                )
                session.client.window_show_document(params)

    def _reply(self, root: Path, found: Localization) -> dict[str, Any]:
        reply: dict[str, Any] = sendable(asdict(found))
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
