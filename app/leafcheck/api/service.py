"""What the routes share, and a request's way from upload to observations."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response
from starlette.requests import ClientDisconnect

from leafcheck.api import forms
from leafcheck.api.admission import Admission
from leafcheck.api.body import read_submission
from leafcheck.api.metrics import Metrics
from leafcheck.api.problems import Code, ProblemError, naming_photo
from leafcheck.api.uploads import Submission, Upload
from leafcheck.diagnosis.pipeline import Observation
from leafcheck.diagnosis.workers import Workers
from leafcheck.errors import InputError
from leafcheck.feedback import FeedbackFolder
from leafcheck.schema import Schema, invalid_as
from leafcheck.settings import Settings
from leafcheck.text.languages import Language

MAX_REQUEST_BYTES = 256 * 2**20
_MAX_JSON_BYTES, _MAX_JSON_VALUES = 16 * 2**20, 1_000_000
Document = TypeVar("Document", bound=Schema)


def reply(document: Schema) -> Response:
    return Response(document.model_dump_json(), media_type="application/json")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.workers = Workers(settings)
        self.pipeline = self.workers.pipeline
        self.admission = Admission(
            settings.max_queued_photos, settings.max_queued_mb * 2**20, settings.upload_timeout_s
        )
        self.versions = {
            "version": version("leafcheck"),
            "model": self.pipeline.model_name.name,
            "modelVersion": self.pipeline.model_name.version,
        }
        self.metrics = Metrics(self.admission, self.versions)
        self.feedback = (
            FeedbackFolder(settings.feedback_dir, settings.feedback_max_mb, self.pipeline.classes)
            if settings.feedback_dir
            else None
        )
        self._parsing_turn = asyncio.Lock()
        self.is_stopping: Callable[[], bool] = lambda: False

    def language_of(self, request: Request, lang: str) -> Language:
        accepted = ",".join(request.headers.getlist("accept-language"))
        return self.pipeline.languages.negotiate(lang, accepted)

    async def observe(
        self, request: Request, kind: type[forms.Fields], max_photos: int
    ) -> tuple[list[Observation], forms.Fields, int | None]:
        """Also the fields, and their plant. Nothing is decoded until the whole body has arrived."""
        with self.admission.ticket() as ticket, closing(Submission(max_photos)) as sent:
            with self.metrics.stage_seconds.labels("upload").time():
                await read_submission(request, ticket.body(request, MAX_REQUEST_BYTES), sent)
            fields = forms.parse(kind, sent.fields)
            plant = self.pipeline.classes.plant_index(fields.plant_id)
            ticket.hold_photos(len(sent.uploads))
            seen = await self._observe_all(request, sent.uploads, fields.needs_preview)
            return seen, fields, plant

    async def from_body(
        self, request: Request, limit_bytes: int, work: Callable[[bytes], Response]
    ) -> Response:
        """Run `work` on the whole body, off the event loop."""
        with self.admission.ticket() as ticket:
            body = b"".join([chunk async for chunk in ticket.body(request, limit_bytes)])
            ticket.hold_photos(1)
            # A parsed document is many times its text's size, so requests take turns.
            async with self._parsing_turn:
                return await asyncio.to_thread(work, body)

    async def from_json(
        self, request: Request, kind: type[Document], work: Callable[[Document], Schema]
    ) -> Response:
        def answer(body: bytes) -> Response:
            # The parser holds the GIL, and takes a hundred bytes for a value of two.
            if sum(map(body.count, b",[{")) > _MAX_JSON_VALUES:
                detail = f"The JSON has over {_MAX_JSON_VALUES:,} values."
                raise ProblemError(Code.REQUEST_TOO_LARGE, detail)
            with invalid_as(InputError, "The JSON is wrong"):
                sent = kind.model_validate_json(body, context=self.pipeline.classes)
            return reply(work(sent))

        if request.query_params:
            raise InputError("This route takes its fields in the JSON, not in the query string.")
        return await self.from_body(request, _MAX_JSON_BYTES, answer)

    async def _observe_all(
        self, request: Request, uploads: list[Upload], preview: bool
    ) -> list[Observation]:
        # Only a few of a request's photos join the line at once, so that others get their turn.
        turns = asyncio.Semaphore(self.workers.count + 1)
        tasks = [asyncio.create_task(self._observe(upload, turns, preview)) for upload in uploads]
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
        self, upload: Upload, turns: asyncio.Semaphore, preview: bool
    ) -> Observation:
        started = time.perf_counter()
        async with turns:
            with naming_photo(upload.filename, upload.index):
                future = self.workers.submit(upload.filename, upload.take(), preview)
                observation = await asyncio.wrap_future(future)
        stages = {"decode": observation.decoding_s, "inference": observation.inference_s}
        stages["queue"] = time.perf_counter() - started - sum(stages.values())
        for stage, seconds in stages.items():
            self.metrics.stage_seconds.labels(stage).observe(seconds)
        return observation


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]
