"""The routes for an ordered series of photos."""

import asyncio

from fastapi import APIRouter, Request, Response

from app.api import forms
from app.api.openapi import json_body, photos_body
from app.api.problems import BODY_ERRORS, UPLOAD_ERRORS, documented
from app.api.service import CurrentService, reply
from app.diagnosis.series import EarlierResult, Series, score_series

router = APIRouter(tags=["Diagnose"])


@router.post(
    "/series",
    summary="Diagnose an ordered series",
    response_model=Series,
    responses=documented(*UPLOAD_ERRORS),
    openapi_extra=photos_body(forms.SeriesFields, forms.MAX_SERIES_PHOTOS),
)
async def series(request: Request, service: CurrentService) -> Response:
    """Up to 64 photos in order, such as a time-lapse: each one's result, segments and the onset."""
    observations, fields, plant = await service.observe(
        request, forms.SeriesFields, forms.MAX_SERIES_PHOTOS
    )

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

    def score(sent: forms.ScoreRequest) -> Series:
        return score_series(
            sent.frames, sent.applied_to(service.pipeline.params), service.pipeline.classes
        )

    return await service.from_json(request, forms.ScoreRequest, score)
