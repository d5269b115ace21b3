"""The route that diagnoses one plant."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.api import forms
from app.api.openapi import multipart_body
from app.api.problems import Code, documented
from app.api.service import CurrentService
from app.diagnosis.replies import Diagnosis
from app.schema import Schema

router = APIRouter(tags=["Diagnose"])

BODY_ERRORS = (Code.UPLOAD_TIMEOUT, Code.REQUEST_TOO_LARGE, Code.INVALID_FIELD, Code.BUSY)
UPLOAD_ERRORS = (
    *BODY_ERRORS,
    Code.PHOTO_TOO_LARGE,
    Code.NOT_AN_IMAGE,
    Code.MISSING_IMAGE,
    Code.EMPTY_IMAGE,
    Code.DAMAGED_IMAGE,
    Code.TOO_MANY_PHOTOS,
    Code.MALFORMED_BODY,
)


def reply(document: Schema) -> Response:
    return Response(document.model_dump_json(), media_type="application/json")


@router.post(
    "/identify",
    summary="Diagnose one plant",
    response_model=Diagnosis,
    responses=documented(*UPLOAD_ERRORS),
    openapi_extra=multipart_body(forms.IdentifyFields, forms.MAX_IDENTIFY_PHOTOS),
)
async def identify(request: Request, service: CurrentService) -> Response:
    """One calibrated answer from 1 to 6 photos of one plant. Show `verdict` and `message`."""
    parse = partial(forms.parse, forms.IdentifyFields, service.pipeline.classes)
    observations, (fields, plant) = await service.observe(request, forms.MAX_IDENTIFY_PHOTOS, parse)
    diagnosis = service.pipeline.diagnose(observations, plant, fields.top_k)
    service.metrics.record(diagnosis)
    request.state.logged.update(
        photos=len(observations),
        verdict=diagnosis.verdict,
        label=diagnosis.confidence.label,
        entropy=round(diagnosis.confidence.entropy, 3),
    )
    return reply(diagnosis)
