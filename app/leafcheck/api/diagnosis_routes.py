"""The route that diagnoses one plant."""

from fastapi import APIRouter, Request, Response

from leafcheck.api import forms
from leafcheck.api.openapi import photos_body
from leafcheck.api.problems import UPLOAD_ERRORS, documented
from leafcheck.api.service import CurrentService, reply
from leafcheck.diagnosis.replies import Diagnosis

router = APIRouter(tags=["Diagnose"])


@router.post(
    "/identify",
    summary="Diagnose one plant",
    response_model=Diagnosis,
    responses=documented(*UPLOAD_ERRORS),
    openapi_extra=photos_body(forms.IdentifyFields, forms.MAX_IDENTIFY_PHOTOS),
)
async def identify(request: Request, service: CurrentService) -> Response:
    """One calibrated answer from 1 to 6 photos of one plant. Show `verdict` and `message`."""
    observations, fields, plant = await service.observe(
        request, forms.IdentifyFields, forms.MAX_IDENTIFY_PHOTOS
    )
    language = service.language_of(request, fields.lang)
    diagnosis = service.pipeline.diagnose(
        observations, plant, fields.top_k, language=language, symptom_map=fields.symptom_map
    )
    service.metrics.record(diagnosis)
    request.state.logged.update(
        photos=len(observations),
        verdict=diagnosis.verdict,
        label=diagnosis.confidence.label,
        entropy=round(diagnosis.confidence.entropy, 3),
    )
    response = reply(diagnosis)
    response.headers.update(language.headers)
    return response
