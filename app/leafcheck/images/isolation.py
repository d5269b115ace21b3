"""Read untrusted files in helper processes, whose memory and processor time the kernel limits.

A file can understate its size to a decoder in more ways than any check of its header could find.
In a helper, such a file fails alone. There is at most one a core, and they end with this process.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import TypeVar

from leafcheck.cpus import usable_cpus
from leafcheck.errors import UnavailableError
from leafcheck.images import helper, limits

ReserveMemory = Callable[[int], AbstractContextManager[object]]
Result = TypeVar("Result")

_LARGE_FILE_BYTES = 16 * limits.MB
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
# The exit statuses of a helper that ran out of time, or whose decoder crashed.
_FILES_FAULTS = {-one for one in signal.Signals if one.name in ("SIGPROF", "SIGSEGV", "SIGABRT")}

# Last in, first out: a second helper starts only while the first is busy.
_idle: queue.LifoQueue[subprocess.Popen[bytes] | None] = queue.LifoQueue()
for _ in range(usable_cpus()):
    _idle.put(None)


def isolated(
    work: Callable[[bytes, helper.Reserve], Result],
    data: bytes,
    reserve_memory: ReserveMemory = nullcontext,
) -> Result:
    """`work(data, reserve)`, which gets little more memory than it reserves."""
    limits.check_byte_count(len(data))
    for _attempt in range(2):
        with suppress(OSError), _borrowed() as process:
            if answer := _ask(process, work, data, reserve_memory):
                if answer.error:
                    raise answer.error.without_traceback()
                result: Result = answer.result
                return result
            if process.returncode in _FILES_FAULTS:
                raise limits.too_costly()
    raise UnavailableError("The process that reads files was stopped, or can't start.")


def start_a_helper() -> None:
    """Without waiting for it, so that the first photo needn't either."""
    with suppress(OSError), _borrowed():
        pass


@contextmanager
def _borrowed() -> Iterator[subprocess.Popen[bytes]]:
    process = _idle.get()
    try:
        # After a fork, the parent's helpers seem to have ended, so they are never shared.
        if process is None or process.poll() is not None:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {helper.__name__} as helper; helper.serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
                pipesize=2**18,
                start_new_session=True,
            )
        yield process
    finally:
        _idle.put(process)


def _ask(
    process: subprocess.Popen[bytes], work: object, data: bytes, reserve_memory: ReserveMemory
) -> helper.Answer | None:
    """None if the helper ended without answering."""
    assert process.stdin
    assert process.stdout
    answer = None
    with ExitStack() as reservation:
        if len(data) > _LARGE_FILE_BYTES:
            # Its copies are large before its header has said anything.
            reservation.enter_context(reserve_memory(limits.MAX_DECODING_BYTES))
            reserve_memory = nullcontext
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                helper.send((work, data), process.stdin)
                while isinstance(message := pickle.load(process.stdout), int):
                    reservation.enter_context(reserve_memory(message))
                    reserve_memory = nullcontext  # to wait for more while holding some could hang
                    helper.send(None, process.stdin)
                answer = message
        finally:
            if not answer or answer.is_bloated:
                with suppress(OSError), process:
                    process.kill()
    return answer
