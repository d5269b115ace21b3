"""Keep decoding within a memory budget, and give back what it has freed."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LARGE_BYTES = 64 * 2**20
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def return_freed_memory(freed_bytes: int) -> None:
    """glibc keeps what each thread has freed for that thread, so their peaks would add up."""
    if _trim and freed_bytes > _LARGE_BYTES:
        _trim(0)


class MemoryBudget:
    """First come, first served. A photo larger than the whole budget is decoded alone."""

    def __init__(self, limit_bytes: int) -> None:
        self._limit_bytes, self._used_bytes = limit_bytes, 0
        self._turn, self._changed = threading.Lock(), threading.Condition()

    @contextmanager
    def reserve(self, needed_bytes: int) -> Iterator[None]:
        share_bytes = min(needed_bytes, self._limit_bytes)
        with self._turn, self._changed:
            self._changed.wait_for(lambda: self._used_bytes + share_bytes <= self._limit_bytes)
            self._used_bytes += share_bytes
        try:
            yield
        finally:
            return_freed_memory(needed_bytes)
            with self._changed:
                self._used_bytes -= share_bytes
                self._changed.notify()
