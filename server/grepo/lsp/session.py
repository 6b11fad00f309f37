"""All that the server knows of one client: its settings, folders and buffers, and the marks."""

import asyncio
import logging
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from grepo.lsp.protocol import in_thread
from grepo.lsp.showing.details import Details
from grepo.lsp.showing.suspects import LocatedSuspect, Suspects
from grepo.lsp.workspace.documents import Document, Documents, outline, real_file, saved_lines
from grepo.lsp.workspace.folders import Folders
from grepo.lsp.workspace.repositories import Repositories, State
from grepo_indexer.escapes import encodable
from grepo_indexer.git.repository import Repository

_log = logging.getLogger(__name__)

FIELDS = {
    "codeLens": "code_lens",
    "hover": "hover",
    "diagnostics": "diagnostics",
    "codeAction": "code_action",
    "statusNotifications": "status_notifications",
}


@dataclass(frozen=True, slots=True)
class Settings:
    code_lens: bool = True
    hover: bool = True
    diagnostics: bool = True
    code_action: bool = True
    status_notifications: bool = False

    def updated(self, given: object) -> "Settings":
        """Takes `{"hover": false}` or `{"grepo": {"hover": false}}`. It ignores other keys."""
        if not isinstance(given, dict):
            return self
        changes = {}
        for key, field in FIELDS.items():
            if isinstance(value := given.get(key), bool):
                changes[field] = value
            elif value is not None:
                _log.warning("ignoring the setting %s: it must be true or false", key)
        return replace(self, **changes).updated(given.get("grepo"))


class Session:
    """For the event loop only."""

    def __init__(
        self, client: LanguageServer, folders: Folders, settings: Settings, model: Path | None
    ) -> None:
        self.client = client
        self.folders = folders
        self.settings = settings
        self.model = model
        self.documents = Documents(client.workspace.position_codec)
        self.repositories = Repositories(self._tell_state, model)
        self.suspects = Suspects()
        self.details = Details(self.repositories, self.documents)
        self._lens_refresh: Future[None] | None = None
        self._chores: set[asyncio.Task[None]] = set()

    def declared(self, capability: str) -> Any:
        """What the client says of one, such as `window.show_document.support`. None if nothing."""
        with suppress(AttributeError):
            return attrgetter(capability)(self.client.client_capabilities)

    async def choose(self, repo: str | None) -> Path:
        folders = self.folders
        recent = [document.file for document in self.documents.recent() if document.file]
        return await in_thread(lambda: folders.choose(repo, recent))

    def document(self, uri: str) -> Document:
        if document := self.documents.get(uri):
            return document
        file = real_file(uri)
        return Document(uri, file, saved_lines(file) if file in self.suspects.files else ())

    def views(self, file: Path) -> list[Document]:
        """Its buffers, or else its text on disk. Through a link, a file may be open twice."""
        buffers = [document for document in self.documents.recent() if document.file == file]
        return buffers or [Document(self.folders.uri(file), file, saved_lines(file))]

    async def located(self, document: Document) -> list[LocatedSuspect]:
        suspects, file, lines = self.suspects, document.file, document.lines
        if file is None or file not in suspects.files:
            return []
        located = suspects.already_located(file, lines)
        if located is None:
            located = await in_thread(lambda: suspects.located(file, lines))
        return located if suspects is self.suspects else await self.located(document)

    async def locate(self, file: Path, name: str) -> types.Location | None:
        """A suspect's first focus line, or the header of any other function."""
        document = self.views(file)[0]
        lines = document.lines
        rows = [
            suspect.focus[0]
            for suspect in await self.located(document)
            if suspect.result.name == name
        ]
        if not rows:
            blocks = await in_thread(lambda: outline(file.name, lines))
            tracked = self.suspects.of_groups.get((file, name))
            found = tracked.find(lines, blocks) if tracked else None
            rows = [found.focus[0]] if found else [one.name_row for one in blocks.get(name, [])]
        if not rows:
            return None
        indent = len(lines[rows[0]]) - len(lines[rows[0]].lstrip())
        return types.Location(document.uri, self.documents.range(lines, rows[0], indent, indent))

    def replace_marks(self, suspects: Suspects) -> None:
        self.details.close()
        self.suspects, self.details = suspects, Details(self.repositories, self.documents)
        self.refresh_lenses()

    def name_range(self, document: Document, suspect: LocatedSuspect) -> types.Range:
        block = suspect.block
        return self.documents.range(
            document.lines, block.name_row, block.name_start, block.name_end
        )

    def refresh_lenses(self) -> None:
        if self.declared("workspace.code_lens.refresh_support"):
            if self._lens_refresh is not None:  # Or a client that never replies would add up.
                self._lens_refresh.cancel()
            self._lens_refresh = self.client.workspace_code_lens_refresh(None)

    def show(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.client.window_show_message(types.ShowMessageParams(kind, message))

    def introduce(self, folders: Folders) -> None:
        """Tells the state of their repositories, without opening any."""

        def survey() -> Iterable[tuple[Path, bool]]:
            return [
                (root, (Repository.find(root).index_folder() / "index.sqlite").exists())
                for root in folders.roots()
            ]

        async def tell() -> None:
            for root, is_indexed in await in_thread(survey):
                if root in self.repositories:
                    continue
                if is_indexed:
                    self._tell_state(root, "ready", "The next search brings the index up to date")
                else:
                    self._tell_state(root, "idle", "The first search builds the index")

        if self.settings.status_notifications:
            self._chores.add(chore := asyncio.create_task(tell()))
            chore.add_done_callback(self._chores.discard)

    def _tell_state(self, root: Path, state: State, message: str) -> None:
        if self.settings.status_notifications:
            status = {"root": self.folders.uri(root), "state": state, "message": encodable(message)}
            self.client.protocol.notify("grepo/status", status)
