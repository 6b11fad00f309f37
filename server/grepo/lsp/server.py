"""The process: its streams, the handshake, the handler of each LSP method, and the shutdown."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from lsprotocol import types
from pygls.exceptions import FeatureNotificationError
from pygls.io_ import StdinAsyncReader, StdoutWriter, run_async
from pygls.lsp.server import LanguageServer

from grepo import __version__
from grepo.lsp.commands import COMMANDS, Commands, Searches
from grepo.lsp.handlers import Notifications, code_action, code_lens, hover
from grepo.lsp.protocol import Protocol
from grepo.lsp.runs import Runs
from grepo.lsp.session import Session, Settings
from grepo.lsp.showing.diagnostics import Diagnostics
from grepo.lsp.workspace.folders import Folders
from grepo_indexer.git.repository import real_path

_log = logging.getLogger(__name__)
_LAST_SECONDS = 1.5  # To close the indexes in. One that is left open loses nothing either.
_RUN_SECONDS = 10.0  # For a command to be stopped, or it would run on with no time limit.


class Server(LanguageServer):
    """`folder` is for a client that names none. `end` is called when the client sends `exit`."""

    def __init__(self, folder: str, model: Path | None, end: Callable[[], None]) -> None:
        super().__init__("grepo", __version__, protocol_cls=Protocol)
        self.is_shut_down = False
        self._fallback = Folders((real_path(folder),))
        self._model = model  # Never a setting, since a client may read those from the repository.
        self._started: tuple[Session, Diagnostics] | None = None
        self.runs: Runs | None = None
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
        session, diagnostics = self._started
        diagnostics.close()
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
        diagnostics, self.runs = Diagnostics(session), Runs(session)
        told, commands = (
            Notifications(session, diagnostics),
            Commands(session, Searches(session, diagnostics, self.runs)),
        )
        self._started = session, diagnostics
        self.protocol.fm.features.update(
            {
                types.INITIALIZED: lambda params: session.introduce(session.folders),
                types.TEXT_DOCUMENT_DID_OPEN: told.did_open,
                types.TEXT_DOCUMENT_DID_CHANGE: told.did_change,
                types.TEXT_DOCUMENT_DID_CLOSE: told.did_close,
                types.TEXT_DOCUMENT_CODE_LENS: partial(code_lens, session),
                types.TEXT_DOCUMENT_HOVER: partial(hover, session),
                types.TEXT_DOCUMENT_CODE_ACTION: partial(code_action, session),
                types.WORKSPACE_EXECUTE_COMMAND: commands.execute,
                types.WORKSPACE_DID_CHANGE_CONFIGURATION: told.did_change_configuration,
                types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: told.did_change_folders,
                types.WINDOW_WORK_DONE_PROGRESS_CANCEL: told.cancel_progress,
            }
        )

    def _shut_down(self, params: None) -> None:
        self.is_shut_down = True
        self.stop()


class _Reader(StdinAsyncReader):
    async def readexactly(self, n: int) -> bytes:
        """Neovim sends bytes that are not UTF-8 as they are. A `?` for each keeps the columns."""
        body = await super().readexactly(n)
        return body.decode(errors="surrogateescape").encode(errors="replace")


def serve(folder: str, model: Path | None) -> NoReturn:
    """Until `exit`, or until stdin closes. `folder` is for a client that names none."""
    asyncio.run(_serve(folder, model, *_take_streams()))


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """From here on a stray `print` or a child process writes to stderr, and reads nothing."""
    nothing = os.open(os.devnull, os.O_RDWR)  # If stderr is closed, this takes its number.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return incoming, outgoing


async def _serve(
    folder: str, model: Path | None, incoming: BinaryIO, outgoing: BinaryIO
) -> NoReturn:
    ended = threading.Event()
    server = Server(folder, model, ended.set)
    server.protocol.set_writer(StdoutWriter(outgoing))
    reader = _Reader(incoming, ThreadPoolExecutor(1))
    reading = asyncio.create_task(run_async(ended, reader, server.protocol))
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, reading.cancel)
    with suppress(asyncio.CancelledError):
        await reading
    closing = server.stop()
    if server.runs is not None:
        await asyncio.wait([server.runs.close()], timeout=_RUN_SECONDS)
    if closing:
        await asyncio.wait(closing, timeout=_LAST_SECONDS)
    # Python's own exit would wait for a thread that is in git or on the network.
    os._exit(1 if ended.is_set() and not server.is_shut_down else 0)
