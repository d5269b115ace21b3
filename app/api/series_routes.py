"""The routes for an ordered series of photos."""

import asyncio
from functools import partial

from fastapi import APIRouter, Request, Response

from app.api import forms
from app.api.body import body_chunks
from app.api.diagnosis_routes import BODY_ERRORS, UPLOAD_ERRORS, reply
from app.api.openapi import json_body, multipart_body
from app.api.problems import documented
from app.api.service import CurrentService
from app.diagnosis.series import EarlierResult, Series, score_series
from app.errors import InputError
from app.schema import invalid_as

router = APIRouter(tags=["Diagnose"])

_MAX_JSON_BYTES = 16 * 2**20


@router.post(
    "/series",
    summary="Diagnose an ordered series",
    response_model=Series,
    responses=documented(*UPLOAD_ERRORS),
    openapi_extra=multipart_body(forms.SeriesFields, forms.MAX_SERIES_PHOTOS),
)
async def series(request: Request, service: CurrentService) -> Response:
    """Up to 64 photos in order, such as a time-lapse: each one's result, segments and the onset."""
    parse = partial(forms.parse, forms.SeriesFields, service.pipeline.classes)
    observations, (fields, plant) = await service.observe(request, forms.MAX_SERIES_PHOTOS, parse)

    def score() -> Series:
        diagnoses = [
            service.pipeline.diagnose([observation], plant) for observation in observations
        ]
        for diagnosis in diagnoses:
            service.metrics.record(diagnosis)
        results = [EarlierResult.of(diagnosis) for diagnosis in diagnoses]
        return score_series(
            results, fields.applied_to(service.pipeline.params), service.pipeline.classes
        )

    scored = await asyncio.to_thread(score)
    request.state.logged.update(photos=len(observations), needsReview=scored.needs_review)
    return reply(scored)


@router.post(
    "/series/score",
    summary="Score a series again",
    response_model=Series,
    responses=documented(*BODY_ERRORS),
    openapi_extra=json_body(forms.ScoreRequest, "score"),
)
async def score_earlier_results(request: Request, service: CurrentService) -> Response:
    """The answer of `/series` from up to 2,000 earlier results. It runs no inference."""

    def score(body: bytes) -> Response:
        with invalid_as(InputError, "The JSON is wrong"):
            sent = forms.ScoreRequest.model_validate_json(body, context=service.pipeline.classes)
        return reply(
            score_series(
                sent.frames, sent.applied_to(service.pipeline.params), service.pipeline.classes
            )
        )

    with service.admission.ticket() as ticket:
        chunks = body_chunks(request, ticket, _MAX_JSON_BYTES, service.settings.upload_timeout_s)
        body = b"".join([chunk async for chunk in chunks])
        ticket.hold_photos(1)
        # Parsed JSON is many times its text's size, so requests take turns.
        async with service.scoring_turn:
            return await asyncio.to_thread(score, body)
