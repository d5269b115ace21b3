"""What happens around every request: its id, log line and metrics, and a reply that arrives."""

import asyncio
import logging
import re
import time
import uuid
from contextlib import suppress
from urllib.parse import quote

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leafcheck.api.problems import Code, ProblemError
from leafcheck.api.service import Service

_log = logging.getLogger("leafcheck")
_CLIENT_LEFT = 499  # nginx's convention; it is never sent
_DRAIN_TOTAL_S = 40  # less than a stop waits
_DRAIN_IDLE_S = 2
_MOST_DRAINS = 32  # more would take the time that accepted uploads need


class ExchangeMiddleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._metrics = app, service.metrics
        self._root_path = service.settings.root_path
        self._reading_turn, self._drains = asyncio.Lock(), asyncio.Semaphore(_MOST_DRAINS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        app = self._redirect_or_route(scope)
        exchange = _Exchange(Headers(scope=scope), receive, send, self._reading_turn)
        started = time.perf_counter()
        logged = scope.setdefault("state", {})["logged"] = {"requestId": exchange.request_id}
        try:
            await app(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            pass
        except Exception:
            _log.exception("request failed", extra={"fields": logged})
            if exchange.status == _CLIENT_LEFT:
                await ProblemError(Code.INTERNAL_ERROR).response()(scope, receive, exchange.send)

        # The route's template and never the path, which is the client's own text.
        route, seconds = getattr(scope.get("route"), "path", "other"), time.perf_counter() - started
        self._metrics.requests.labels(route, exchange.status).inc()
        self._metrics.request_seconds.labels(route).observe(seconds)
        if not route.startswith(("/health", "/metrics")):
            fields = {"route": route, "status": exchange.status, "ms": round(seconds * 1000, 1)}
            _log.info("request", extra={"fields": logged | fields})
        return await exchange.finish(self._drains)

    def _redirect_or_route(self, scope: Scope) -> ASGIApp:
        """A proxy may or may not have stripped the prefix, and a path may end in a slash."""
        # In another app, the prefix is that app's own, and then the place where this is mounted.
        sent, prefix = scope["path"], scope.get("root_path") or self._root_path
        starts = (prefix, prefix.removeprefix(scope.get("app_root_path", "")))
        path = sent.removeprefix(next((s for s in starts if f"{sent}/".startswith(f"{s}/")), ""))
        own = path.removesuffix("/") or "/"
        scope["root_path"], scope["path"] = prefix, prefix + own  # as Starlette expects them
        if own == path or scope["method"] != "GET":
            return self._app
        # A page's links are relative, so a browser must have its exact address.
        name = quote(sent.removesuffix("/").rpartition("/")[2])
        query = scope["query_string"].decode("latin-1")
        return RedirectResponse((f"../{name}" if path else f"./{name}/") + (query and f"?{query}"))


class _Exchange:
    def __init__(self, headers: Headers, receive: Receive, send: Send, turn: asyncio.Lock) -> None:
        offered = headers.get("x-request-id", "")
        self.request_id = (
            offered if re.fullmatch(r"[\w.-]{1,64}", offered, re.ASCII) else uuid.uuid4().hex
        )
        self.status = _CLIENT_LEFT
        self._receive, self._send, self._turn = receive, send, turn
        self._body_pending = (
            "transfer-encoding" in headers or headers.get("content-length", "0") != "0"
        )
        self._has_read = self._reply_open = False

    async def receive(self) -> Message:
        # One upload advances on each turn of the loop, so that a burst can't stall the probes.
        if self._body_pending and self._has_read:
            async with self._turn:
                await asyncio.sleep(0)
        message = await self._receive()
        self._body_pending, self._has_read = message.get("more_body", False), True
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            headers = MutableHeaders(scope=message)
            headers["X-Request-ID"] = self.request_id
            headers["X-Content-Type-Options"] = "nosniff"
            headers.setdefault("Cache-Control", "no-cache")
            if self._body_pending:
                headers["Connection"] = "close"
        elif self._body_pending:
            message["more_body"] = self._reply_open = True
        await self._send(message)

    async def finish(self, drains: asyncio.Semaphore) -> None:
        """Discard the rest of a refused upload, or the reset may reach its client first."""
        if not self._reply_open:
            return
        if not drains.locked():
            with suppress(TimeoutError):
                async with drains, asyncio.timeout(_DRAIN_TOTAL_S):
                    while self._body_pending:
                        await asyncio.wait_for(self.receive(), _DRAIN_IDLE_S)
        await self._send({"type": "http.response.body", "body": b""})
