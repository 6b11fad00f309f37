"""Suspects as hint diagnostics, in open files and closed ones, kept current as those change."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from grepo.lsp.session import Session
from grepo.lsp.showing import wording
from grepo.lsp.workspace.documents import real_file

_TYPING_SECONDS = 0.15
_DISK_SECONDS = 0.5  # Not every client reports changes on disk, and only a few files have marks.

_Stamp = tuple[int, int, int, int] | None


class Diagnostics:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._published: dict[Path, set[str]] = {}  # The URIs that have hints, by file.
        self._stamps: dict[Path, _Stamp] = {}
        self._touched: set[Path] = set()
        self._wake = asyncio.Event()
        self._turn = asyncio.Lock()
        self._following = asyncio.create_task(self._follow())

    async def replace(self) -> None:
        """The marks are new."""
        files = self._session.suspects.files
        self._stamps, self._touched = {file: _stamp(file) for file in files}, set()
        self._wake.set()
        await self._publish({*files, *self._published})

    def reconsider(self) -> None:
        """The settings or the folders are new."""
        self._touched |= {*self._session.suspects.files, *self._published}
        self._wake.set()

    def touch(self, uri: str) -> None:
        """It was opened, edited or closed."""
        if self._stamps and (file := real_file(uri)) in self._stamps:
            self._touched.add(file)
            self._wake.set()

    def close(self) -> None:
        self._following.cancel()

    async def _follow(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_DISK_SECONDS if self._stamps else None):
                    await self._wake.wait()
                await asyncio.sleep(_TYPING_SECONDS)
            self._wake.clear()
            stamps = {file: _stamp(file) for file in self._stamps}
            saved = {file for file, stamp in stamps.items() if stamp != self._stamps[file]}
            touched, self._touched, self._stamps = self._touched, set(), stamps
            await self._publish(touched | saved)

    async def _publish(self, files: set[Path]) -> None:
        async with self._turn:
            for file in sorted(files):
                self._send(file, await self._hints(file))

    async def _hints(self, file: Path) -> list[types.PublishDiagnosticsParams]:
        session = self._session
        if not session.settings.diagnostics or file not in session.suspects.files:
            return []
        with_version = session.declared("text_document.publish_diagnostics.version_support")
        found = []
        for document in session.views(file):
            hints = [
                types.Diagnostic(
                    session.name_range(document, suspect),
                    wording.hint(suspect),
                    types.DiagnosticSeverity.Hint,
                    source="grepo",
                )
                for suspect in await session.located(document)
            ]
            if hints:
                version = document.version if with_version else None
                found.append(types.PublishDiagnosticsParams(document.uri, hints, version))
        return found

    def _send(self, file: Path, hints: list[types.PublishDiagnosticsParams]) -> None:
        publish = self._session.client.text_document_publish_diagnostics
        uris = {one.uri for one in hints}
        # These go first: to the client, two spellings of a URI may be the same document.
        for uri in self._published.pop(file, set()) - uris:
            publish(types.PublishDiagnosticsParams(uri, []))
        for one in hints:
            publish(one)
        if uris:
            self._published[file] = uris


def _stamp(file: Path) -> _Stamp:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
