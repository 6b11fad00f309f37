"""One ordered stream of the kernel's events, which can be flushed.

Watchdog's `Observer` runs a thread for each folder that is scheduled alone, keeps no order among
them, and holds back renames. So this uses the layer below it, which has one queue for all.
"""

import errno
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from watchdog.observers.inotify_c import (
    CallbackId,
    InotifyEvent,
    InotifyFD,
    Mask,
    WatchDescriptor,
)
from watchdog.observers.inotify_c import InotifyConstants as Flag

_FLUSH_SECONDS = 2.0
_ENTRY = Flag.IN_CREATE | Flag.IN_DELETE | Flag.IN_MOVE
_SELF = Flag.IN_DELETE_SELF | Flag.IN_MOVE_SELF
# Closing counts too, because a write through `mmap` gives no other event.
_CONTENT = Flag.IN_MODIFY | Flag.IN_ATTRIB | Flag.IN_CLOSE_WRITE
_FOLDER = Mask(_ENTRY | _SELF | _CONTENT | Flag.IN_ONLYDIR | Flag.IN_DONT_FOLLOW)


class EventsLost(Exception):
    """Something may have changed unseen. The notifier is of no more use."""


@dataclass(frozen=True, slots=True)
class Event:
    name: str  # In the watched folder; "" when that folder itself has gone.
    is_folder: bool
    is_entry: bool  # It came or went, as against being written to.


@dataclass(eq=False, slots=True)
class Watch:
    """Watchdog calls these methods, on its own thread."""

    handle: Callable[[Event], None]
    on_events_lost: Callable[[], None]
    descriptor: WatchDescriptor = WatchDescriptor(-1)  # noqa: RUF009

    def on_event(self, event: InotifyEvent) -> None:
        if event.mask & Flag.IN_UNMOUNT:
            self.on_events_lost()
        elif event.name or not event.is_directory or event.mask & _SELF:
            is_entry = bool(event.mask & (_ENTRY | _SELF))
            self.handle(Event(os.fsdecode(event.name), event.is_directory, is_entry))

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        """An event has said so already."""

    def on_queue_overflow(self) -> None:
        """`on_events_lost` follows."""


class Notifier:
    """Raises OSError when the system has no more watches or descriptors to give."""

    def __init__(self, on_loss: Callable[[], None]) -> None:
        self._on_loss = on_loss
        self._lost = False
        self._flushed = threading.Event()
        with ExitStack() as stack:
            # It has no name, so it is in nobody's tree, and a kill leaves nothing behind.
            self._marker = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            self._reader = InotifyFD()
            self._reader.start()
            stack.callback(self._stop_reader)
            marker = f"/proc/self/fd/{self._marker.fileno()}"
            self._add(marker, Flag.IN_MODIFY, lambda _: self._flushed.set())
            self.flush()
            self.close = stack.pop_all().close

    def watch(self, folder: str, handle: Callable[[Event], None]) -> Watch | None:
        """None if there is no such folder, or it may not be read."""
        try:
            watch = self._add(folder, _FOLDER, handle)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG):
                return None
            raise
        if watch.descriptor < 0:  # Watchdog passes over EACCES.
            self.unwatch(watch)
            return None
        return watch

    def unwatch(self, watch: Watch) -> None:
        self._reader.remove_callbacks([(watch.descriptor, CallbackId(id(watch)))])

    def flush(self) -> None:
        """Returns when all that happened before this call has been handled."""
        self._flushed.clear()
        if self._lost or not self._reader.is_alive():
            raise EventsLost
        os.pwrite(self._marker.fileno(), b".", 0)
        if not self._flushed.wait(_FLUSH_SECONDS) or self._lost:
            raise EventsLost

    def lose(self) -> None:
        self._lost = True
        self._flushed.set()
        self._on_loss()

    def _add(self, path: str, mask: Mask, handle: Callable[[Event], None]) -> Watch:
        watch = Watch(handle, self.lose)
        key = CallbackId(id(watch))
        watch.descriptor = self._reader.add_callback(os.fsencode(path), mask, watch, key)
        return watch

    def _stop_reader(self) -> None:
        self._reader.stop()
        self._reader.join()
        # It leaves its descriptors open if it dies, or is stopped before its first read.
        if self._reader._is_reading:
            self._reader._close_resources()
