"""The routes for an ordered series of photos."""

import asyncio

from fastapi import APIRouter, Request, Response
from pydantic import Field

from leafcheck.api import forms
from leafcheck.api.openapi import json_body, photos_body
from leafcheck.api.problems import BODY_ERRORS, UPLOAD_ERRORS, documented
from leafcheck.api.service import CurrentService, reply
from leafcheck.api.spelling import vocabulary_for
from leafcheck.diagnosis.folders import FolderPhoto, FolderSeries, score_folders
from leafcheck.diagnosis.frames import EarlierResult
from leafcheck.diagnosis.series import Series, score_series
from leafcheck.diagnosis.series_table import series_table
from leafcheck.schema import Schema

router = APIRouter(tags=["Diagnose"])

_MOST_RESULTS = 2000


class ScoreRequest(forms.SeriesOverrides):
    frames: list[EarlierResult] = Field(min_length=1, max_length=_MOST_RESULTS, fail_fast=True)
    """In order."""


class FoldersRequest(forms.SeriesOverrides):
    photos: list[FolderPhoto] = Field(max_length=_MOST_RESULTS, fail_fast=True)
    """In any order."""


class Folders(Schema):
    series: list[FolderSeries]
    table: str
    """One row a series, as `leafcheck series --format tsv` prints it."""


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
    openapi_extra=json_body(ScoreRequest, "score"),
)
async def score_earlier_results(request: Request, service: CurrentService) -> Response:
    """The answer of `/series` from up to 2,000 earlier results. It runs no inference."""
    params, classes = service.pipeline.params, service.pipeline.classes

    def score(sent: ScoreRequest) -> Series:
        return score_series(sent.frames, sent.applied_to(params), classes)

    return await service.from_json(request, ScoreRequest, score)


@router.post(
    "/series/folders",
    summary="Order and score folders",
    response_model=Folders,
    responses=documented(*BODY_ERRORS),
    openapi_extra=json_body(FoldersRequest),
)
async def score_each_folder(request: Request, service: CurrentService) -> Response:
    """What `leafcheck series` makes of up to 2,000 earlier results. It runs no inference."""
    classes = service.pipeline.classes

    def score(sent: FoldersRequest) -> Folders:
        params = sent.applied_to(service.pipeline.params)
        labels = dict.fromkeys(photo.label for photo in sent.photos if photo.label)
        vocabulary = vocabulary_for(labels, classes)
        meanings = {label: vocabulary.resolve(label) for label in labels}
        scored = score_folders(sent.photos, params, classes, meanings)
        return Folders(series=scored, table=series_table(scored, params))

    return await service.from_json(request, FoldersRequest, score)
