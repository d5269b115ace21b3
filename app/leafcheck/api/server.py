"""Run the app under uvicorn, with JSON logs and a graceful stop."""

import asyncio
import gc
import json
import logging
import signal
import socket
from datetime import UTC, datetime
from functools import partial

import uvicorn

from leafcheck.api.connection import Connection
from leafcheck.api.factory import create_app
from leafcheck.api.service import Service
from leafcheck.memory import keep_blocks_up_to


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        service, settings = self._service, self._service.settings
        service.shutting_down = True
        last_upload_s = settings.shutdown_delay_s + settings.upload_timeout_s
        asyncio.get_running_loop().call_later(last_upload_s, service.admission.close)
        await super().shutdown(sockets)


def serve(**options: object) -> None:
    """`options` are as for `create_app`."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)
    for quotes_uploads in ("python_multipart", "PIL"):
        logging.getLogger(quotes_uploads).setLevel(logging.CRITICAL)

    keep_blocks_up_to(8 * 2**20)  # a usual upload
    app = create_app(**options)
    service: Service = app.state.service
    settings = service.settings
    config = uvicorn.Config(
        app,
        host=settings.host,
        port=settings.port,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        http=partial(Connection, settings.upload_timeout_s),  # type: ignore[arg-type]
        timeout_lame_duck=settings.shutdown_delay_s,  # type: ignore[arg-type]
        timeout_graceful_shutdown=45,
        # Longer than proxies keep idle connections, so that they never reuse one as it closes.
        timeout_keep_alive=75,
    )
    # A full collection would otherwise walk every imported module, and stall the loop.
    gc.freeze()
    # Once it has stopped, uvicorn raises the signal again, which would make the exit status 143.
    signal.signal(signal.SIGTERM, lambda *_: None)
    _Server(config, service).run()
