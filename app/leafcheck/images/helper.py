"""A helper process: it runs one job at a time, with limited memory and processor time.

Each message is a pickle. A job is a function and a file's bytes. The helper may ask for memory with
a number, and waits until it is granted. It ends the job with an `Answer`.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import IO, Any, NamedTuple

import pillow_heif
from PIL import AvifImagePlugin, ImageFile, PngImagePlugin

from leafcheck import memory
from leafcheck.cpus import usable_cpus
from leafcheck.errors import LeafcheckError
from leafcheck.images import limits

Reserve = Callable[[int], None]
"""Says about how many bytes the rest of a job will take."""

_SMALL_BYTES = 16 * limits.MB  # not worth asking for
# Beyond a decoder's estimate: its threads' stacks, its copies of the file, and a margin.
_SPARE_BYTES, _FILE_COPIES, _MARGIN = 96 * limits.MB, 3, 1.5
# Ten times what a slow core needs.
_OPENING_S, _DECODING_S, _DECODED_BYTES_PER_S = 1, 3, 25 * limits.MB
_MOST_KEPT_BYTES = 96 * limits.MB


class Answer(NamedTuple):
    result: Any
    error: LeafcheckError | None
    is_bloated: bool
    """The helper holds memory that it can't give back, and should be replaced."""


def send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def serve() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service that is stopping still needs it
    memory.restart_if_stacks_are_large()
    outgoing = os.fdopen(os.dup(1), "wb")
    for printed in (1, 2):  # decoders complain there, and may quote the file
        os.dup2(os.open(os.devnull, os.O_WRONLY), printed)
    memory.keep_blocks_up_to(24 * limits.MB)  # Pillow's have 16 MB
    _configure_pillow()
    allowance = memory.Allowance()
    while True:
        allowance.set(_SPARE_BYTES + limits.MAX_PHOTO_BYTES, _DECODING_S)
        # A failure here must end the helper, or the rest of a file would be read as the next job.
        work, data = pickle.load(sys.stdin.buffer)
        try:
            result, error = _run_job(work, data, outgoing, allowance), None
        except LeafcheckError as raised:
            result, error = None, raised.without_traceback()
        except MemoryError:
            result, error = None, limits.too_costly()
        except Exception as raised:  # its message may quote the file
            result, error = None, LeafcheckError(f"Reading a file raised {type(raised).__name__}.")
        del data
        send(Answer(result, error, allowance.holds_over(_MOST_KEPT_BYTES)), outgoing)


def _configure_pillow() -> None:
    # Each thread's stack counts as memory, and neither library knows of a container's CPU quota.
    pillow_heif.options.DECODE_THREADS = AvifImagePlugin.DEFAULT_MAX_THREADS = min(usable_cpus(), 4)
    PngImagePlugin.MAX_TEXT_CHUNK = 32 * limits.MB  # editors leave megabytes of history there
    ImageFile.MAXBLOCK = limits.MB


def _run_job(
    work: Callable[[bytes, Reserve], object],
    data: bytes,
    outgoing: IO[bytes],
    allowance: memory.Allowance,
) -> object:
    copies_bytes = _FILE_COPIES * len(data)

    def reserve(estimate_bytes: int) -> None:
        if copies_bytes + estimate_bytes > _SMALL_BYTES:
            send(copies_bytes + estimate_bytes, outgoing)
            pickle.load(sys.stdin.buffer)
        wanted_bytes = _SPARE_BYTES + copies_bytes + round(_MARGIN * estimate_bytes)
        allowed_bytes = min(wanted_bytes, limits.MAX_DECODING_BYTES)
        allowance.set(allowed_bytes, _DECODING_S + allowed_bytes / _DECODED_BYTES_PER_S)

    allowance.set(_SPARE_BYTES + copies_bytes, _OPENING_S)
    return work(data, reserve)
