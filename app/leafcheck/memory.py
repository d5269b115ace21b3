"""Keep decoding within a memory budget, and give back what it has freed."""

import ctypes
import os
import platform
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

if sys.platform == "linux":
    import resource

# glibc keeps freed memory for the thread that freed it, so the peaks of unlike jobs would add up.
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h
_MADV_COLLAPSE = 25  # from mman.h
_UNNAMED_MEMORY = re.compile(rb"(?m)^(\w+)-(\w+) rw-p \S+ \S+ 0 *(?:\[heap\])?$")
_TRIM_EVERY_BYTES = 128 * 2**20
_USUAL_STACK_BYTES = 8 * 2**20
_untrimmed_bytes = 0


def keep_blocks_up_to(size_bytes: int) -> None:
    """Smaller blocks are reused, which saves page faults. Larger ones go straight back."""
    if _glibc:
        _glibc.mallopt(_MMAP_THRESHOLD, size_bytes)
        _glibc.mallopt(_TRIM_THRESHOLD, 2 * size_bytes)


def note_freed(size_bytes: int) -> None:
    """Now and then, hand back the gaps between the blocks that are in use."""
    global _untrimmed_bytes
    _untrimmed_bytes += size_bytes
    if _glibc and _untrimmed_bytes >= _TRIM_EVERY_BYTES:
        _untrimmed_bytes = 0
        _glibc.malloc_trim(0)


def use_large_pages() -> None:
    """For all that is loaded now, since the model reads every weight for every photo.

    Linux does it from 6.1, and may refuse, which does no harm.
    """
    if _glibc:
        for start, end in _UNNAMED_MEMORY.findall(Path("/proc/self/maps").read_bytes()):
            address, size = int(start, 16), int(end, 16) - int(start, 16)
            _glibc.madvise(ctypes.c_void_p(address), ctypes.c_size_t(size), _MADV_COLLAPSE)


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
            note_freed(needed_bytes)
            with self._changed:
                self._used_bytes -= share_bytes
                self._changed.notify()


def restart_if_stacks_are_large() -> None:
    """A thread's stack counts as memory, and its size is the limit that the process began with."""
    if sys.platform == "linux":
        soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
        if soft > _USUAL_STACK_BYTES:
            resource.setrlimit(resource.RLIMIT_STACK, (_USUAL_STACK_BYTES, hard))
            os.execv(sys.executable, sys.orig_argv)


class Allowance:
    """What this process may take beyond what it holds between jobs. Only Linux enforces it."""

    def __init__(self) -> None:
        self._first_bytes = self._idle_bytes = _data_bytes()
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold an upload

    def set(self, size_bytes: int, cpu_s: float) -> None:
        """Past the bytes, allocations fail. Past the time, the process ends."""
        if sys.platform == "linux":
            _, hard = resource.getrlimit(resource.RLIMIT_DATA)
            soft = self._idle_bytes + size_bytes
            soft = soft if hard == resource.RLIM_INFINITY else min(soft, hard)
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
            signal.setitimer(signal.ITIMER_PROF, cpu_s)

    def holds_over(self, size_bytes: int) -> bool:
        """Asked between jobs: whether it has grown by this much."""
        self._idle_bytes = _data_bytes()
        return self._idle_bytes - self._first_bytes > size_bytes


def _data_bytes() -> int:
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
