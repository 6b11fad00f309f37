"""A running command's output, as lines in the client's log."""

import asyncio
import re
import threading
from collections.abc import Callable

from grepo_indexer.escapes import printable

_SEND_SECONDS = 0.1
# A loop that prints must not drown the editor. Past the first of these, it gets only the end.
_STREAMED_BYTES, _HELD_BYTES = 1_000_000, 200_000
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}m")


class Output:
    """Any thread may `write`. The rest is for the event loop, where `send` is called."""

    def __init__(self, send: Callable[[str], object]) -> None:
        self._send = send
        self._lock = threading.Lock()
        self._held, self._sent, self._left_out = bytearray(), 0, 0
        self._streaming = asyncio.create_task(self._stream())

    def write(self, data: bytes) -> None:
        with self._lock:
            self._held += data
            self._left_out += max(len(self._held) - _HELD_BYTES, 0)
            del self._held[:-_HELD_BYTES]

    def close(self) -> None:
        self._streaming.cancel()
        self._flush(is_last=True)

    async def _stream(self) -> None:
        while self._sent < _STREAMED_BYTES:
            self._flush(is_last=False)
            await asyncio.sleep(_SEND_SECONDS)

    def _flush(self, *, is_last: bool) -> None:
        with self._lock:
            if not (size := len(self._held) if is_last else self._held.rfind(b"\n") + 1):
                return
            data, left_out, self._left_out = self._held[:size], self._left_out, 0
            del self._held[:size]
        self._sent += size
        lines = [f"[{left_out:,} bytes are left out]"] if left_out else []
        for line in data.splitlines():
            lines.append(printable(_COLOUR.sub("", line.decode(errors="replace")).expandtabs()))
        self._send("\n".join(lines))
