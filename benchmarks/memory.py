"""A server's resident memory, with that of the helper processes that come and go."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


def family_mb(parent: psutil.Process) -> float:
    total_bytes = 0
    for member in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total_bytes += member.memory_info().rss
    return total_bytes / 2**20


@contextmanager
def watching(parent: psutil.Process, every_s: float = 0.05) -> Iterator[list[float]]:
    """Samples in MB, by default often enough to catch one photo's peak."""
    samples, done = [family_mb(parent)], threading.Event()

    def watch() -> None:
        while not done.wait(every_s):
            samples.append(family_mb(parent))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()
