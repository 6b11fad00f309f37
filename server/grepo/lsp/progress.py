"""Work-done progress, with a button that cancels."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from grepo_indexer.progress import unit_of

Stage = tuple[str, int, int]  # Its name, the steps done, and the steps in all.

# Shorter stages, such as parsing a file that was just saved, end before anyone could read them.
_FEWEST_STEPS = 20
_CREATE_SECONDS = 5.0


def describe_stage(stage: Stage) -> str | None:
    name, done, total = stage
    if total < _FEWEST_STEPS:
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
