"""Bound the work that waits, in photos and in bytes."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from leafcheck.api.problems import Code, ProblemError
from leafcheck.memory import note_freed

# A series runs a few photos at a time, so it delays others no more than this many would.
_MOST_PLACES_A_REQUEST = 6
_LEASE_S, _LONGEST_LEASE_S, _LEASED_BYTES_PER_S = 0.1, 1, 2**20
# When memory is short, an upload must be arriving fast enough to double what it holds in this time.
_DOUBLING_S, _GRACE_S = 30, 1
# The server reads ahead on each connection. In a crowd, that counts too.
_BUFFER_BYTES, _FREE_BUFFERS = 2**19, 64


class Admission:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, max_photos: int, max_bytes: int) -> None:
        self.max_photos, self.max_bytes = max_photos, max_bytes
        self.photos = self.bytes = 0
        self.tickets: set[Ticket] = set()
        self.reading_turn = asyncio.Lock()
        self.is_closed = False

    def check_room(self, photos: int) -> None:
        if self.photos + photos > self.max_photos:
            raise ProblemError(Code.BUSY)

    def make_room(self, size_bytes: int) -> None:
        """Uploads that lag give way, largest first, so that a few can't keep everyone out."""
        if self._has_room(size_bytes):
            return
        lagging = (ticket for ticket in self.tickets if ticket.is_lagging)
        for ticket in sorted(lagging, key=lambda ticket: -ticket.bytes):
            self._release(ticket)
            ticket.end_upload(Code.BUSY)
            if self._has_room(size_bytes):
                return
        raise ProblemError(Code.BUSY)

    def close(self) -> None:
        """End every upload that is still arriving."""
        self.is_closed = True
        for ticket in self.tickets:
            ticket.end_upload(Code.SHUTTING_DOWN)

    @contextmanager
    def ticket(self) -> Iterator["Ticket"]:
        if self.is_closed:
            raise ProblemError(Code.SHUTTING_DOWN)
        self.check_room(1)
        self.make_room(0)
        self.tickets.add(ticket := Ticket(self))
        try:
            yield ticket
        finally:
            note_freed(ticket.bytes)
            self._release(ticket)

    def _has_room(self, size_bytes: int) -> bool:
        crowd_bytes = max(0, len(self.tickets) - _FREE_BUFFERS) * _BUFFER_BYTES
        return self.bytes + crowd_bytes + size_bytes <= self.max_bytes

    def _release(self, ticket: "Ticket") -> None:
        self.tickets.discard(ticket)
        ticket.hold_photos(0)
        ticket.release_bytes(ticket.bytes)


class Ticket:
    """One request's share.

    It starts with one place, so that a burst is refused before its bodies are read. A slow upload
    soon gives that place up, and holds only the bytes that have arrived.
    """

    def __init__(self, admission: Admission) -> None:
        admission.photos += 1
        self.admission, self.photos, self.bytes = admission, 1, 0
        self._lags_at = time.monotonic() + _GRACE_S
        self._ending: Code | None = None
        self._wait: asyncio.Timeout | None = None
        self._lease = asyncio.get_running_loop().call_later(_LEASE_S, self._renew_lease, _LEASE_S)

    @property
    def is_lagging(self) -> bool:
        return time.monotonic() > self._lags_at

    async def next_chunk(self, chunks: AsyncIterator[bytes], timeout_s: float) -> bytes | None:
        chunk = None
        try:
            if not self._ending:
                async with asyncio.timeout(timeout_s) as self._wait:
                    chunk = await anext(chunks, None)
        except TimeoutError:
            self._ending = self._ending or Code.UPLOAD_TIMEOUT
        finally:
            self._wait = None
        if self._ending:
            raise ProblemError(self._ending)
        if not chunk:
            self._lags_at = math.inf
        return chunk

    def end_upload(self, code: Code) -> None:
        self._ending = code
        if self._wait and not self._wait.expired():
            self._wait.reschedule(0)

    def hold_bytes(self, count: int) -> None:
        now, earned_s = time.monotonic(), _DOUBLING_S * count / (self.bytes + _BUFFER_BYTES)
        self._lags_at = min(max(self._lags_at, now - _GRACE_S) + earned_s, now + _GRACE_S)
        self.admission.make_room(count)
        self.bytes += count
        self.admission.bytes += count

    def release_bytes(self, count: int) -> None:
        self.bytes -= count
        self.admission.bytes -= count

    def hold_photos(self, total: int) -> None:
        self._lease.cancel()
        change = min(total, _MOST_PLACES_A_REQUEST, self.admission.max_photos) - self.photos
        self.admission.check_room(change)
        self.photos += change
        self.admission.photos += change

    def _renew_lease(self, age_s: float) -> None:
        if age_s < _LONGEST_LEASE_S and self.bytes >= age_s * _LEASED_BYTES_PER_S:
            loop = asyncio.get_running_loop()
            self._lease = loop.call_later(_LEASE_S, self._renew_lease, age_s + _LEASE_S)
        else:
            self.hold_photos(0)
