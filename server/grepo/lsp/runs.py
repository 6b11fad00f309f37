"""The searches that run the project's code. Nothing else in the server does."""

import asyncio
import os
import shlex
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from grepo.lsp.arguments import RunOfFile, RunOfTest
from grepo.lsp.output import Output
from grepo.lsp.protocol import Stage, in_thread
from grepo.lsp.session import Session
from grepo.lsp.workspace.documents import Lines, saved_lines
from grepo_indexer.errors import InputError
from grepo_indexer.progress import Progress
from grepo_indexer.runs.commands.launch import Launch
from grepo_model.results import Localization

if TYPE_CHECKING:
    from grepo.engine import Engine


class Runs:
    """For the event loop only."""

    def __init__(self, session: Session) -> None:
        self._session = session
        # A cancelled command takes a moment to end, and may hold what the next one needs.
        self._turn = threading.Lock()

    async def localize(
        self, asked: RunOfFile, root: Path, file: Path, report: Callable[[Stage], object]
    ) -> tuple[Localization, str]:
        """With the symbol of what was run. It ranks the files on disk, since those are what ran."""
        path = file.relative_to(root).as_posix()
        if isinstance(asked, RunOfTest) and file.suffix != ".py":
            raise InputError(f"only Python tests can be run: localize the output of {path} instead")
        self._require_saved(file, path)
        cancelled = threading.Event()

        def run(engine: "Engine", progress: Progress) -> tuple[Localization, str]:
            from grepo.tracing.pythons import project_python
            from grepo.tracing.targets import command_for, script

            if isinstance(asked, RunOfTest):
                target = engine.tests_at(path, asked.line, progress)
            else:
                target = script(root, path)
            python = project_python(asked.python, root, path)
            request = asked.request(command_for(target, python))
            launch = Launch(
                root, asked.timeout, asked.contrast, output.write, cancelled, python.variables()
            )
            with self._turn:
                if cancelled.is_set():
                    raise InputError("the run was cancelled: start it again")
                output.write(os.fsencode(f"$ {shlex.join(request.command)}\n"))
                return engine.localize(request, progress, launch=launch), target.symbol

        with closing(Output(self._log)) as output:
            try:
                return await self._session.repositories.open(root).search(run, report)
            finally:
                cancelled.set()

    def close(self) -> asyncio.Future[bool]:
        """Done when no command runs, and none can start. Closing its repository stops one."""
        return in_thread(self._turn.acquire)

    def _require_saved(self, file: Path, path: str) -> None:
        if saved := saved_lines(file):
            views = self._session.views(file)
            if any(_comparable(view.lines) != _comparable(saved) for view in views):
                raise InputError(f"{path} has changes that would not run: save it first")

    def _log(self, text: str) -> None:
        self._session.client.window_log_message(types.LogMessageParams(types.MessageType.Log, text))


def _comparable(lines: Lines) -> bytes:
    """An editor may have guessed another encoding, or added the last line's end."""
    return "\n".join(lines).encode("ascii", "ignore").rstrip()
