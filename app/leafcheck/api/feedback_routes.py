"""The routes that keep a photo with its right label, and remove it again."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request

from leafcheck.api import forms
from leafcheck.api.openapi import photos_body
from leafcheck.api.problems import UPLOAD_ERRORS, Code, ProblemError, documented
from leafcheck.api.service import CurrentService
from leafcheck.errors import FeedbackFullError
from leafcheck.feedback import FeedbackFolder
from leafcheck.schema import Schema
from leafcheck.taxonomy.outcomes import ANOTHER_PLANT

router = APIRouter(prefix="/feedback", tags=["Feedback"], responses=documented(Code.NOT_FOUND))


class KeptPhoto(Schema):
    id: str
    """For `DELETE /feedback/{id}`."""
    label: str
    """As it is stored: the model's own spelling, if it knows the class."""


async def _folder(service: CurrentService) -> FeedbackFolder:
    if not service.feedback:
        raise ProblemError(Code.NOT_FOUND, "Feedback is off: LEAFCHECK_FEEDBACK_DIR is not set.")
    return service.feedback


_Folder = Annotated[FeedbackFolder, Depends(_folder)]


@router.post(
    "",
    summary="Keep a photo with its right label",
    status_code=201,
    responses=documented(*UPLOAD_ERRORS, Code.FEEDBACK_FULL),
    openapi_extra=photos_body(forms.FeedbackFields, 1),
)
async def send_feedback(request: Request, service: CurrentService, folder: _Folder) -> KeptPhoto:
    """Only where the server sets LEAFCHECK_FEEDBACK_DIR. Tell your user that the photo is kept."""
    (seen,), fields, _ = await service.observe(request, forms.FeedbackFields, 1)
    assert seen.preview
    plant = "" if fields.plant_id.strip().lower() == ANOTHER_PLANT else fields.plant_id
    try:
        photo_id, label = await asyncio.to_thread(folder.keep, seen.preview, fields.label, plant)
    except FeedbackFullError as error:
        raise ProblemError(Code.FEEDBACK_FULL, str(error)) from None
    return KeptPhoto(id=photo_id, label=label)


@router.delete(
    "/{id}",
    summary="Remove a kept photo",
    status_code=204,
    responses=documented(Code.INVALID_FIELD),
)
def remove_feedback(photo_id: Annotated[str, Path(alias="id")], folder: _Folder) -> None:
    """By the `id` that `POST /feedback` gave."""
    if not folder.remove(photo_id):
        raise ProblemError(Code.NOT_FOUND, "No photo is kept under this id.")
