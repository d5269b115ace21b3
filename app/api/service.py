"""What the routes share, and a request's way from upload to observations."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from app.api.admission import Admission, Ticket
from app.api.body import body_chunks
from app.api.metrics import Metrics
from app.api.problems import naming_photo
from app.api.uploads import Form, Upload
from app.diagnosis.pipeline import Observation
from app.settings import Settings
from app.workers import Workers

MAX_REQUEST_BYTES = 256 * 2**20
Fields = TypeVar("Fields")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.workers = Workers(settings)
        self.pipeline = self.workers.pipeline
        self.admission = Admission(settings.max_queued_photos, settings.max_queued_mb * 2**20)
        self.metrics = Metrics(self.admission)
        self.scoring_turn = asyncio.Lock()
        self.shutting_down = False

    async def observe(
        self, request: Request, max_photos: int, parse_fields: Callable[[dict[str, str]], Fields]
    ) -> tuple[list[Observation], Fields]:
        """No photo is decoded until the whole form has arrived and passed its checks."""
        with self.admission.ticket() as ticket:
            form = Form(max_photos)
            try:
                with self.metrics.stage_seconds.labels("upload").time():
                    timeout_s = self.settings.upload_timeout_s
                    chunks = body_chunks(request, ticket, MAX_REQUEST_BYTES, timeout_s)
                    await form.read(request.headers.get("content-type"), chunks)
                fields = parse_fields(form.fields)
                ticket.hold_photos(len(form.uploads))
                return await self._observe_all(request, form.uploads, ticket), fields
            finally:
                # The parser and tracebacks form cycles, which would hold the bytes until collected.
                for upload in form.uploads:
                    upload.content.close()

    async def _observe_all(
        self, request: Request, uploads: list[Upload], ticket: Ticket
    ) -> list[Observation]:
        # Only a few of a request's photos join the line at once, so that others get their turn.
        turns = asyncio.Semaphore(self.workers.count + 1)
        tasks = [asyncio.create_task(self._observe(upload, turns, ticket)) for upload in uploads]
        work = asyncio.gather(*tasks)
        # With the body read, the only message still to come is that the client has left.
        client_left: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([work, client_left], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
            return work.result()
        finally:
            for task in (client_left, *tasks):
                task.cancel()
            await asyncio.gather(work, *tasks, return_exceptions=True)

    async def _observe(
        self, upload: Upload, turns: asyncio.Semaphore, ticket: Ticket
    ) -> Observation:
        started, size_bytes = time.perf_counter(), upload.content.tell()
        async with turns:
            with naming_photo(upload.filename), upload.content:
                future = self.workers.submit(upload.filename, upload.content.getvalue())
                observation = await asyncio.wrap_future(future)
        ticket.release_bytes(size_bytes)
        stages = {"decode": observation.decoding_s, "inference": observation.inference_s}
        stages["queue"] = time.perf_counter() - started - sum(stages.values())
        for stage, seconds in stages.items():
            self.metrics.stage_seconds.labels(stage).observe(seconds)
        return observation


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]
