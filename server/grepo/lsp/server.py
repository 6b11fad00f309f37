"""The handshake, the handler of each LSP method, and the shutdown."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import FeatureNotificationError
from pygls.lsp.server import LanguageServer

from grepo import __version__
from grepo.lsp import features
from grepo.lsp.commands import COMMANDS, Commands
from grepo.lsp.folders import Folders
from grepo.lsp.hints import Hints
from grepo.lsp.notifications import Notifications
from grepo.lsp.protocol import Protocol
from grepo.lsp.searches import Searches
from grepo.lsp.session import Session
from grepo.lsp.settings import Settings
from grepo_indexer.git.repository import real_path

_log = logging.getLogger(__name__)


class Server(LanguageServer):
    """`folder` is for a client that names none. `end` is called when the client sends `exit`."""

    def __init__(self, folder: str, model: Path | None, end: Callable[[], None]) -> None:
        super().__init__("grepo", __version__, protocol_cls=Protocol)
        self.is_shut_down = False
        self._fallback = Folders((real_path(folder),))
        self._model = model  # Never a setting, since a client may read those from the repository.
        self._started: tuple[Session, Hints] | None = None
        # pygls's decorators take neither bound methods nor one handler for all commands.
        self.protocol.fm.commands.update(COMMANDS)
        self.protocol.fm.features.update(
            {
                types.INITIALIZE: self._initialize,
                types.SHUTDOWN: self._shut_down,
                types.EXIT: lambda params: end(),
            }
        )

    def stop(self) -> list[asyncio.Future[None]]:
        """Ends all work. The futures are done when the indexes are closed."""
        if self._started is None:
            return []
        session, hints = self._started
        hints.close()
        session.details.close()
        return session.repositories.close()

    def report_server_error(self, error: Exception, source: Any) -> None:
        """A request's error is in its reply, and any other goes to the log, not to a pop-up."""
        if source is FeatureNotificationError:
            _log.exception("unexpected error")

    def _initialize(self, params: types.InitializeParams) -> None:
        uris = [folder.uri for folder in params.workspace_folders or []]
        folders = Folders(()).changed(uris or filter(None, [self.workspace.root_uri]))
        settings = Settings().updated(params.initialization_options)
        session = Session(self, folders if folders.named else self._fallback, settings, self._model)
        hints = Hints(session)
        told, commands = Notifications(session, hints), Commands(session, Searches(session, hints))
        self._started = session, hints
        self.protocol.fm.features.update(
            {
                types.INITIALIZED: lambda params: session.introduce(session.folders),
                types.TEXT_DOCUMENT_DID_OPEN: told.did_open,
                types.TEXT_DOCUMENT_DID_CHANGE: told.did_change,
                types.TEXT_DOCUMENT_DID_CLOSE: told.did_close,
                types.TEXT_DOCUMENT_CODE_LENS: partial(features.code_lens, session),
                types.TEXT_DOCUMENT_HOVER: partial(features.hover, session),
                types.TEXT_DOCUMENT_CODE_ACTION: partial(features.code_action, session),
                types.WORKSPACE_EXECUTE_COMMAND: commands.execute,
                types.WORKSPACE_DID_CHANGE_CONFIGURATION: told.did_change_configuration,
                types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: told.did_change_folders,
                types.WINDOW_WORK_DONE_PROGRESS_CANCEL: told.cancel_progress,
            }
        )

    def _shut_down(self, params: None) -> None:
        self.is_shut_down = True
        self.stop()
