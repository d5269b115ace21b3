"""Run the app under uvicorn, with JSON logs and a graceful stop."""

import gc
import json
import logging
import signal
from datetime import UTC, datetime

import uvicorn

from leafcheck.api.connection import MAX_CONNECTIONS, Connection
from leafcheck.api.factory import create_app
from leafcheck.api.service import Service
from leafcheck.memory import keep_blocks_up_to, use_large_pages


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


def serve(**options: object) -> None:
    """`options` are as for `create_app`."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)
    for quotes_uploads in ("python_multipart", "PIL"):
        logging.getLogger(quotes_uploads).setLevel(logging.CRITICAL)
    # Java's client offers HTTP/2 with every request, and each offer would get two warnings.
    logging.getLogger("uvicorn.error").addFilter(
        lambda record: not record.getMessage().startswith(("Unsupported upgr", "No supported Web"))
    )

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
        # h11, unlike httptools, bounds a request's head, and reads a body that offers HTTP/2.
        http=Connection,
        h11_max_incomplete_event_size=2**16,
        limit_concurrency=MAX_CONNECTIONS + 50,
        timeout_lame_duck=settings.shutdown_delay_s,  # type: ignore[arg-type]
        timeout_graceful_shutdown=45,
        # Longer than proxies keep idle connections, so that they never reuse one as it closes.
        timeout_keep_alive=75,
    )
    # A full collection would otherwise walk every imported module, and stall the loop.
    gc.freeze()
    use_large_pages()
    # Once it has stopped, uvicorn raises the signal again, which would make the exit status 143.
    signal.signal(signal.SIGTERM, lambda *_: None)
    server = uvicorn.Server(config)
    service.is_stopping = lambda: server.should_exit
    server.run()
