"""Decode in a helper process, whose memory and processor time the kernel limits.

A file can understate its size to a decoder in more ways than any check of its header could find,
and some decoders hold the GIL or write to standard error. In a helper, a file that does so fails
alone. Helpers start when they are first needed, and end when this process does.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from app.errors import PhotoError
from app.images import limits
from app.memory import return_freed_memory

ReserveMemory = Callable[[int], AbstractContextManager[object]]
Result = TypeVar("Result")

_MOST_HELPERS = 4
_SMALL_BYTES = 8 * limits.MB  # not worth asking for
# Beyond a decoder's estimate: its threads' stacks, its copies of the file, and a margin.
_SPARE_BYTES, _FILE_COPIES, _MARGIN = 96 * limits.MB, 3, 1.5
# Ten times what a slow core needs.
_OPENING_S, _DECODING_S, _DECODED_BYTES_PER_S = 1, 3, 25 * limits.MB
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    # Reuse the last photo's memory, instead of faulting in new pages for each.
    "MALLOC_MMAP_THRESHOLD_": str(32 * limits.MB),
    "MALLOC_TRIM_THRESHOLD_": str(64 * limits.MB),
}


class _Helper:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as module; module.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            pipesize=limits.MB,
            start_new_session=True,
        )
        assert self.process.stdin
        assert self.process.stdout
        self.channel = _Channel(self.process.stdout, self.process.stdin)
        self.channel.receive()  # failing to start is no fault of a photo's

    def run(self, job: object, reserve_memory: ReserveMemory) -> Any:
        with ExitStack() as reservation:
            try:
                self.channel.send(job)
                while isinstance(answer := self.channel.receive(), int):
                    reservation.enter_context(reserve_memory(answer))
                    self.channel.send(None)
                return answer
            except BaseException as error:
                self.process.kill()
                with suppress(OSError):
                    self.process.communicate()
                if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                    return limits.too_costly()
                raise


class _Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        pickle.dump(message, self._outgoing)
        self._outgoing.flush()

    def receive(self) -> Any:
        return pickle.load(self._incoming)


# Last in, first out: a second helper starts only while the first is busy.
_idle: queue.LifoQueue[_Helper | None] = queue.LifoQueue()
for _ in range(_MOST_HELPERS):
    _idle.put(None)


def isolated(
    work: Callable[[bytes, ReserveMemory], Result], data: bytes, reserve_memory: ReserveMemory
) -> Result:
    """`work(data, reserve_memory)`, which gets little more memory than it reserves."""
    helper = _idle.get()
    try:
        if helper is None or helper.process.poll() is not None:
            helper = _Helper()
        answer: Result | PhotoError = helper.run((work, data), reserve_memory)
    finally:
        _idle.put(helper)
    if isinstance(answer, PhotoError):
        raise answer
    return answer


def serve() -> None:
    """The helper's side."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service that is stopping still needs it
    channel = _Channel(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    allow = _limiter()
    channel.send("ready")
    while True:
        channel.send(_answer(channel, allow))


def _answer(channel: _Channel, allow: Callable[[float, float], None]) -> object:
    allow(_SPARE_BYTES + limits.MAX_PHOTO_BYTES, _OPENING_S)
    work, data = channel.receive()
    spare_bytes = _SPARE_BYTES + _FILE_COPIES * len(data)

    @contextmanager
    def reserve_memory(estimate_bytes: int) -> Iterator[None]:
        needed_bytes = estimate_bytes + _FILE_COPIES * len(data)
        if needed_bytes > _SMALL_BYTES:
            channel.send(needed_bytes)
            channel.receive()
        allowed_bytes = min(spare_bytes + _MARGIN * estimate_bytes, limits.MAX_DECODING_BYTES)
        allow(allowed_bytes, _DECODING_S + allowed_bytes / _DECODED_BYTES_PER_S)
        try:
            yield
        finally:
            return_freed_memory(needed_bytes)

    allow(spare_bytes, _OPENING_S)
    try:
        return work(data, reserve_memory)
    except PhotoError as error:
        return error.without_traceback()


def _limiter() -> Callable[[float, float], None]:
    """A function that allows this process so many more bytes than now, and seconds of CPU."""
    if sys.platform != "linux":
        return lambda _bytes, _seconds: None
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the upload
    at_rest_bytes = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)

    def allow(more_bytes: float, seconds: float) -> None:
        wanted = at_rest_bytes + int(more_bytes)
        soft = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, ceiling))
        signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process

    return allow
