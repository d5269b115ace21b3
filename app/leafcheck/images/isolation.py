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
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import IO, Any, TypeVar

from leafcheck.errors import PhotoError
from leafcheck.images import limits
from leafcheck.memory import Allowance, keep_blocks_up_to

ReserveMemory = Callable[[int], AbstractContextManager[object]]
Result = TypeVar("Result")

_MOST_HELPERS = 4
_LARGE_FILE_BYTES = 16 * limits.MB
_SMALL_BYTES = 8 * limits.MB  # not worth asking for
# Beyond a decoder's estimate: its threads' stacks, its copies of the file, and a margin.
_SPARE_BYTES, _FILE_COPIES, _MARGIN = 96 * limits.MB, 3, 1.5
# Ten times what a slow core needs.
_OPENING_S, _DECODING_S, _DECODED_BYTES_PER_S = 1, 3, 25 * limits.MB
_MOST_KEPT_BYTES = 64 * limits.MB
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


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

    def run(self, work: object, data: bytes, reserve_memory: ReserveMemory) -> Any:
        with ExitStack() as reservation:
            if len(data) > _LARGE_FILE_BYTES:
                # Its copies are large before its header has said anything.
                reservation.enter_context(reserve_memory(limits.MAX_DECODING_BYTES))
                reserve_memory = nullcontext
            try:
                self.channel.send((work, data))
                while isinstance(message := self.channel.receive(), int):
                    reservation.enter_context(reserve_memory(message))
                    self.channel.send(None)
                answer, is_bloated = message
            except (EOFError, OSError, pickle.UnpicklingError):  # the kernel has ended it
                answer, is_bloated = limits.too_costly(), True
            except BaseException:
                self._stop()
                raise
            if is_bloated:
                self._stop()
            return answer

    def _stop(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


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
        answer: Result | PhotoError = helper.run(work, data, reserve_memory)
    finally:
        _idle.put(helper)
    if isinstance(answer, PhotoError):
        raise answer.without_traceback()
    return answer


def serve() -> None:
    """The helper's side."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service that is stopping still needs it
    channel = _Channel(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    keep_blocks_up_to(24 * limits.MB)  # Pillow's have 16 MB
    allowance = Allowance()
    channel.send("ready")
    while True:
        answer = _answer(channel, allowance)
        channel.send((answer, allowance.holds_over(_MOST_KEPT_BYTES)))


def _answer(channel: _Channel, allowance: Allowance) -> object:
    allowance.set(_SPARE_BYTES + limits.MAX_PHOTO_BYTES, _OPENING_S)
    work, data = channel.receive()
    copies_bytes = _FILE_COPIES * len(data)

    def reserve_memory(estimate_bytes: int) -> AbstractContextManager[object]:
        if copies_bytes + estimate_bytes > _SMALL_BYTES:
            channel.send(copies_bytes + estimate_bytes)
            channel.receive()
        wanted_bytes = _SPARE_BYTES + copies_bytes + round(_MARGIN * estimate_bytes)
        allowed_bytes = min(wanted_bytes, limits.MAX_DECODING_BYTES)
        allowance.set(allowed_bytes, _DECODING_S + allowed_bytes / _DECODED_BYTES_PER_S)
        return nullcontext()

    allowance.set(_SPARE_BYTES + copies_bytes, _OPENING_S)
    try:
        return work(data, reserve_memory)
    except PhotoError as error:
        return error.without_traceback()
