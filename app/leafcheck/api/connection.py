"""One HTTP connection, with the limits that uvicorn's lacks."""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from leafcheck.api.problems import Code, ProblemError

_MAX_HEAD_BYTES, _MAX_HEADERS = 2**16, 200
_MAX_PIPELINED = 16
# Each chunk of a body is a call into Python, so they must not go on being tiny.
_PIECE_BYTES, _SPARE_PIECES = 32, 2000
_MAX_CONNECTIONS = 900  # under the usual limit of 1,024 open files
_MAX_UNREAD_BYTES = 64 * 2**20
_LINGER_S = 2


class _HeadTooLargeError(Exception):
    pass


class Connection(HttpToolsProtocol):
    def __init__(self, head_timeout_s: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._head_timeout_s = head_timeout_s
        self._timer: asyncio.TimerHandle | None = None
        self._heard_at = self.loop.time()
        self._head_bytes = 0  # since the last piece of a body, so that trailers count too
        self._spare_pieces: float = _SPARE_PIECES
        self._is_refused = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        if len(self.connections) >= _MAX_CONNECTIONS:
            self._drop_quietest([other for other in self._all() if other._waits_for_client])
        super().connection_made(transport)
        self._drop_in(self._head_timeout_s)

    def connection_lost(self, exc: Exception | None) -> None:
        self._drop_in(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._is_refused:
            return
        self._unset_keepalive_if_required()
        self._heard_at = self.loop.time()
        self._head_bytes += len(data)
        self._spare_pieces += 1  # a slow network may cut a body as finely as it likes
        try:
            self._feed(data)
            if self._head_bytes > _MAX_HEAD_BYTES:
                self._refuse(Code.HEADERS_TOO_LARGE)
        except httptools.HttpParserError as error:
            is_large = isinstance(error.__context__, _HeadTooLargeError)
            self._refuse(Code.HEADERS_TOO_LARGE if is_large else Code.MALFORMED_REQUEST)

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self.headers) == _MAX_HEADERS:
            raise _HeadTooLargeError
        super().on_header(name, value)

    def on_headers_complete(self) -> None:
        head_bytes = len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
        if head_bytes > _MAX_HEAD_BYTES or len(self.pipeline) == _MAX_PIPELINED:
            raise _HeadTooLargeError
        self._head_bytes = 0
        if not self.parser.should_upgrade():
            if not self.flow.write_paused:
                self._drop_in(None)  # the body has its own limits
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._spare_pieces = min(self._spare_pieces + len(body) / _PIECE_BYTES, _SPARE_PIECES) - 1
        if self._spare_pieces < 0:
            raise httptools.HttpParserError
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        # uvicorn's own timer stops at the next request's first byte.
        if not self.pipeline:
            self._drop_in(self.timeout_keep_alive + self._head_timeout_s)
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._drop_in(self.timeout_keep_alive)
        behind = [other for other in self._all() if other.flow.write_paused]
        while sum(other.transport.get_write_buffer_size() for other in behind) > _MAX_UNREAD_BYTES:
            self._drop_quietest(behind)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self.cycle and not self.cycle.response_complete:
            self._drop_in(None)

    def _feed(self, data: bytes) -> None:
        """httptools skips the body of a request that offers an upgrade, as Java's and curl's do.

        Such a request is parsed again without the offer.
        """
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as offer:
                kept = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
                if len(kept) == len(self.headers):
                    raise httptools.HttpParserError from None  # CONNECT
                version = self.parser.get_http_version().encode()
                start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)
                data = b"\r\n".join([start, *kept, b"", data[offer.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _refuse(self, code: Code) -> None:
        reply = ProblemError(code).response({"Connection": "close"})
        headers = (b"%s: %s\r\n" % header for header in reply.raw_headers)
        is_serving = self.cycle and not self.cycle.response_complete
        if not (self.pipeline or (is_serving and self.cycle.response_started)):
            self.transport.writelines(
                [STATUS_LINE[reply.status_code], *headers, b"\r\n", reply.body]
            )
        self._is_refused = True
        if is_serving:
            self.transport.close()
        # Closing with bytes unread resets the connection, and the client may miss the reply.
        self._drop_in(_LINGER_S)

    @property
    def _waits_for_client(self) -> bool:
        cycle = self.cycle
        return not cycle or cycle.more_body or cycle.response_complete or self.flow.write_paused

    def _all(self) -> set["Connection"]:
        return cast(set[Connection], self.connections)

    def _drop_quietest(self, candidates: list["Connection"]) -> None:
        if candidates:
            quietest = min(candidates, key=lambda other: other._heard_at)
            candidates.remove(quietest)
            self.connections.discard(quietest)
            quietest.transport.abort()

    def _drop_in(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self.transport.abort) if seconds else None
