"""Bound the work that waits, in photos and in bytes."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager

from starlette.requests import Request

from leafcheck.api.problems import Code, ProblemError
from leafcheck.memory import note_freed

# A series runs a few photos at a time, so it delays others no more than this many would.
_MOST_PLACES_A_REQUEST = 6
# Bytes buy time at this rate, so that a trickle times out as a stall does.
_SLOWEST_BYTES_PER_S = 1000
# An upload lags once it has taken this long to grow by this much.
_LAG_S, _GROWTH = 1, 1.03


class Admission:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, max_photos: int, max_bytes: int, upload_timeout_s: float) -> None:
        self.max_photos, self.max_bytes = max_photos, max_bytes
        self.upload_timeout_s = upload_timeout_s
        self._tickets: set[Ticket] = set()

    @property
    def photos(self) -> int:
        return sum(ticket.photos for ticket in self._tickets)

    @property
    def bytes(self) -> int:
        return sum(ticket.bytes for ticket in self._tickets)

    @contextmanager
    def ticket(self) -> Iterator["Ticket"]:
        self.check_room(photos=1)
        self._tickets.add(ticket := Ticket(self))
        try:
            yield ticket
        finally:
            self._tickets.remove(ticket)
            note_freed(ticket.bytes)

    def check_room(self, photos: int) -> None:
        if self.photos + photos > self.max_photos:
            raise ProblemError(Code.BUSY)

    def make_room(self, size_bytes: int) -> None:
        """Uploads that lag give way, largest first, so that a few can't keep everyone out."""
        while self.bytes + size_bytes > self.max_bytes:
            lagging = [ticket for ticket in self._tickets if ticket.is_lagging]
            if not lagging:
                raise ProblemError(Code.BUSY)
            max(lagging, key=lambda ticket: ticket.bytes).give_way()


class Ticket:
    """One request's share: the bytes that have arrived and, once they all have, its photos."""

    def __init__(self, admission: Admission) -> None:
        self._admission, self.photos, self.bytes = admission, 0, 0
        self._wait: asyncio.Timeout | None = None
        self._grown_to, self._grown_at = 0, time.monotonic()
        self._gave_way = False

    def hold_photos(self, count: int) -> None:
        places = min(count, _MOST_PLACES_A_REQUEST, self._admission.max_photos)
        self._admission.check_room(places)
        self.photos = places

    async def body(self, request: Request, limit_bytes: int) -> AsyncGenerator[bytes, None]:
        """The request's chunks, within the limits of size and time."""
        admission = self._admission
        limit_bytes = min(limit_bytes, admission.max_bytes)
        declared_bytes = int(request.headers.get("content-length", 0))
        _check_size(declared_bytes, limit_bytes)
        admission.make_room(declared_bytes)

        chunks, clock = request.stream(), asyncio.get_running_loop().time
        deadline = clock() + admission.upload_timeout_s
        while chunk := await self._next(chunks, deadline):
            deadline += len(chunk) / _SLOWEST_BYTES_PER_S
            deadline = min(deadline, clock() + admission.upload_timeout_s)
            _check_size(self.bytes + len(chunk), limit_bytes)
            admission.make_room(len(chunk))
            self.bytes += len(chunk)
            if self.bytes >= _GROWTH * self._grown_to:
                self._grown_to, self._grown_at = self.bytes, time.monotonic()
            yield chunk

    @property
    def is_lagging(self) -> bool:
        return bool(self._wait and self.bytes) and time.monotonic() > self._grown_at + _LAG_S

    def give_way(self) -> None:
        self.bytes, self._gave_way = 0, True
        if self._wait and not self._wait.expired():
            self._wait.reschedule(0)

    async def _next(self, chunks: AsyncGenerator[bytes, None], deadline: float) -> bytes:
        try:
            async with asyncio.timeout_at(deadline) as self._wait:
                return await anext(chunks, b"")
        except TimeoutError:
            raise ProblemError(Code.UPLOAD_TIMEOUT) from None
        finally:
            self._wait = None
            if self._gave_way:
                raise ProblemError(Code.BUSY)


def _check_size(size_bytes: int, limit_bytes: int) -> None:
    """Starlette's `max_body_size` would answer in plain text, not with a problem document."""
    if size_bytes > limit_bytes:
        detail = f"The request is over the limit of {limit_bytes // 2**20} MB."
        raise ProblemError(Code.REQUEST_TOO_LARGE, detail)
