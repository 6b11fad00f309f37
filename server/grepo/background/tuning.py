"""Keeping a long-lived process small and quick."""

import ctypes
import gc
import platform

from grepo_indexer.terminal import use_one_thread_for_matrices

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8  # From its malloc.h.
_PR_SET_THP_DISABLE = 41  # From Linux's prctl.h.


def tune_for_serving() -> None:
    """For a process of our own, never a library's caller, and before any thread starts."""
    # A query makes many objects and few cycles, so collecting often is mostly wasted.
    gc.set_threshold(50_000)
    use_one_thread_for_matrices()
    if _GLIBC:  # Otherwise each thread that builds a snapshot keeps a heap of that size.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        # NumPy asks for huge pages, with which the kernel fills the heap's released gaps again.
        _GLIBC.prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def release_free_memory() -> None:
    """A replaced snapshot leaves gaps all over the heap, and glibc releases only its end."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
