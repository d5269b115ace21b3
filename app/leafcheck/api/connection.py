"""uvicorn's HTTP/1.1 connection, which here makes way for others while its client is silent."""

import asyncio
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 900  # under the usual limit of 1,024 open files


class Connection(H11Protocol):
    """uvicorn waits for ever for a request to begin, so silent clients could take every place.

    `connections` and `cycle` are not documented, which is why pyproject.toml bounds its version.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        if len(self.connections) >= MAX_CONNECTIONS:
            others = cast(set[Connection], self.connections)
            if waiting := [other for other in others if other._waits_for_client]:
                quietest = min(waiting, key=lambda other: other._heard_at)
                others.remove(quietest)
                quietest.transport.abort()
        self._heard_at = self.loop.time()
        super().connection_made(transport)

    def data_received(self, data: bytes) -> None:
        self._heard_at = self.loop.time()
        super().data_received(data)

    @property
    def _waits_for_client(self) -> bool:
        return not self.cycle or self.cycle.more_body or self.cycle.response_complete
