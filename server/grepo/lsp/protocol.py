"""What pygls lacks: a reply to every request, errors of one line, progress, and threads."""

import asyncio
import logging
import threading
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from grepo.operations.wording import FEWEST_STEPS
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.escapes import printable
from grepo_indexer.progress import unit_of

_log = logging.getLogger(__name__)

# pygls's own handlers keep a future for each notification forever, do not pass a cancellation on
# to a command, and end lines at form feeds.
_TAKEN_OVER = (
    types.EXIT,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.TEXT_DOCUMENT_DID_OPEN,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
    types.WORKSPACE_EXECUTE_COMMAND,
)
Stage = tuple[str, int, int]  # Its name, the steps done, and the steps in all.

_CREATE_SECONDS = 5.0
_T = TypeVar("_T")


class Protocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        for method in _TAKEN_OVER:
            del self.fm.builtin_features[method]

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            problem = f"cannot read the parameters of {data.get('method')}: see the LSP's shape"
            _log.warning("%s", printable(problem))
            if "id" in data and "method" in data:
                self._refuse(data["id"], types.ErrorCodes.InvalidParams, problem)
            raise

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method in (None, types.EXIT):
            super().handle_message(message)
        elif self._shutdown:
            self._refuse_request(message, types.ErrorCodes.InvalidRequest, "send exit now")
        elif self._workspace is None and method != types.INITIALIZE:
            code = types.ErrorCodes.ServerNotInitialized
            self._refuse_request(message, code, "send initialize first")
        else:
            super().handle_message(message)

    def _refuse_request(self, message: Any, code: int, remedy: str) -> None:
        if hasattr(message, "id"):
            self._refuse(message.id, code, f"the server is not running: {remedy}")

    def _refuse(self, request: int | str, code: int, problem: str) -> None:
        self._send_response(request, error=types.ResponseError(code=code, message=problem))


def as_failure(error: Exception) -> JsonRpcException:
    """The reply for an error. Its message is for the user."""
    if isinstance(error, JsonRpcException):
        return error
    if isinstance(error, InputError):
        return JsonRpcInvalidParams(printable(str(error)))
    if isinstance(error, GrepoError):
        return JsonRpcException(printable(str(error)), types.LSPErrorCodes.RequestFailed)
    _log.error("unexpected error", exc_info=error)
    cause = " ".join(f"{type(error).__name__} ({error})".split())
    return JsonRpcException(printable(f"unexpected {cause}: the server's log says where it arose"))


def describe_stage(stage: Stage) -> str | None:
    name, done, total = stage
    if total < FEWEST_STEPS:
        return None
    return f"{name}: {done:,} of {total:,} {unit_of(name)}"


@asynccontextmanager
async def work_done(
    client: LanguageServer, token: types.ProgressToken | None, message: str
) -> AsyncIterator[Callable[[Stage], None]]:
    """Cancelling the progress cancels the task that entered this."""
    if token is None and (token := await _create_token(client)) is None:
        yield lambda stage: None
        return
    progress, task = client.work_done_progress, asyncio.current_task()
    shown, percentage = message, 0

    def report(stage: Stage) -> None:
        nonlocal shown, percentage
        _, done, total = stage
        text = describe_stage(stage) if done < total else message
        if text is not None and text != shown:
            shown, percentage = text, max(percentage, 100 * done // total)  # It may only rise.
            progress.report(
                token, types.WorkDoneProgressReport(message=text, percentage=percentage)
            )

    begin = types.WorkDoneProgressBegin("GREPO", cancellable=True, message=message, percentage=0)
    progress.begin(token, begin)
    progress.tokens[token].add_done_callback(lambda _: task and task.cancel())
    try:
        yield report
    finally:
        progress.end(token, types.WorkDoneProgressEnd())


async def _create_token(client: LanguageServer) -> str | None:
    window = client.client_capabilities.window
    if window is None or not window.work_done_progress:
        return None
    token = str(uuid.uuid4())
    try:
        async with asyncio.timeout(_CREATE_SECONDS):
            params = types.WorkDoneProgressCreateParams(token)
            await client.window_work_done_progress_create_async(params)
    except (JsonRpcException, TimeoutError):
        return None
    return token


def in_thread(action: Callable[[], _T]) -> asyncio.Future[_T]:
    """On a thread of its own: in a pool, quick work could wait behind a first index."""
    outcome: Future[_T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="grepo-lsp", daemon=True).start()
    return asyncio.wrap_future(outcome)
