"""Read a request's body within its limits of size and time."""

import asyncio
import time
from collections.abc import AsyncIterator

from python_multipart.multipart import parse_options_header
from starlette.requests import Request

from leafcheck.api.admission import Ticket
from leafcheck.api.json_upload import read_json
from leafcheck.api.multipart import read_multipart
from leafcheck.api.problems import Code, ProblemError
from leafcheck.api.uploads import Submission

# Bytes buy time at this rate, so that a trickle times out as a stall does.
_SLOWEST_BYTES_PER_S = 1000


async def body_chunks(
    request: Request, ticket: Ticket, limit_bytes: int, timeout_s: float
) -> AsyncIterator[bytes]:
    limit_bytes = min(limit_bytes, ticket.admission.max_bytes)
    declared_bytes = int(request.headers.get("content-length", 0))
    _check_size(declared_bytes, limit_bytes)
    ticket.admission.make_room(declared_bytes)

    chunks, patience_s, waiting_since = request.stream(), timeout_s, time.monotonic()
    while chunk := await ticket.next_chunk(chunks, patience_s):
        patience_s += len(chunk) / _SLOWEST_BYTES_PER_S - (time.monotonic() - waiting_since)
        patience_s = min(patience_s, timeout_s)
        _check_size(ticket.bytes + len(chunk), limit_bytes)
        ticket.hold_bytes(len(chunk))
        yield chunk
        if ticket.bytes != declared_bytes:
            # One upload advances on each turn of the loop, so that a burst can't stall the probes.
            async with ticket.admission.reading_turn:
                await asyncio.sleep(0)
        waiting_since = time.monotonic()


async def read_submission(request: Request, chunks: AsyncIterator[bytes], into: Submission) -> None:
    """From the query string, and a form, JSON or one photo as the body."""
    for name, value in request.query_params.multi_items():
        into.add_field(name, value)
    media_type, options = parse_options_header(request.headers.get("content-type"))
    media_type = media_type.lower()
    if media_type == b"multipart/form-data":
        await read_multipart(chunks, options.get(b"boundary", b""), into)
    elif media_type == b"application/json":
        await read_json(chunks, into)
    elif media_type.startswith((b"image/", b"application/octet-stream")):
        upload = into.add_photo()
        async for chunk in chunks:
            upload.write(chunk)
    else:
        raise ProblemError(Code.MISSING_IMAGE)


def _check_size(size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        detail = f"The request is over the limit of {limit_bytes // 2**20} MB."
        raise ProblemError(Code.REQUEST_TOO_LARGE, detail)
