"""The process: who may use stdin and stdout, and how it ends."""

import asyncio
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, NoReturn

from pygls.io_ import StdinAsyncReader, StdoutWriter, run_async

from grepo.lsp.server import Server

_LAST_SECONDS = 1.5  # To close the indexes in. One that is left open loses nothing either.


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
    await run_async(ended, _Reader(incoming, ThreadPoolExecutor(1)), server.protocol)
    if closing := server.stop():
        await asyncio.wait(closing, timeout=_LAST_SECONDS)
    # Python's own exit would wait for a thread that is in git or on the network.
    os._exit(1 if ended.is_set() and not server.is_shut_down else 0)
