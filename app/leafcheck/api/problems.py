"""Errors as RFC 9457 problem documents."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from http import HTTPStatus
from typing import Any

from starlette.responses import JSONResponse

from leafcheck.errors import EmptyPhotoError, NotAnImageError, PhotoError, PhotoTooLargeError
from leafcheck.schema import Schema

MEDIA_TYPE = "application/problem+json"


class Code(StrEnum):
    UNAUTHORIZED = "unauthorized"
    NOT_FOUND = "not_found"
    METHOD_NOT_ALLOWED = "method_not_allowed"
    UPLOAD_TIMEOUT = "upload_timeout"
    PHOTO_TOO_LARGE = "photo_too_large"
    REQUEST_TOO_LARGE = "request_too_large"
    NOT_AN_IMAGE = "not_an_image"
    MISSING_IMAGE = "missing_image"
    EMPTY_IMAGE = "empty_image"
    DAMAGED_IMAGE = "damaged_image"
    TOO_MANY_PHOTOS = "too_many_photos"
    INVALID_FIELD = "invalid_field"
    MALFORMED_BODY = "malformed_body"
    INTERNAL_ERROR = "internal_error"
    BUSY = "busy"
    SHUTTING_DOWN = "shutting_down"
    FEEDBACK_FULL = "feedback_full"


# Each code's status, and what it means.
CATALOGUE = {
    Code.UNAUTHORIZED: (401, "The API key is missing or wrong."),
    Code.NOT_FOUND: (404, "There is nothing at this path."),
    Code.METHOD_NOT_ALLOWED: (405, "This path doesn't take this method."),
    Code.UPLOAD_TIMEOUT: (408, "The upload stalled. Send it again."),
    Code.PHOTO_TOO_LARGE: (
        413,
        "A photo has too many bytes or pixels, or is too costly to decode.",
    ),
    Code.REQUEST_TOO_LARGE: (413, "The request has too many bytes."),
    Code.NOT_AN_IMAGE: (415, "A file is not an image in a supported format."),
    Code.MISSING_IMAGE: (
        422,
        (
            "Send a photo as multipart/form-data in a field named `image`, as JSON in `images`, "
            "or as the whole body with an image/* content type."
        ),
    ),
    Code.EMPTY_IMAGE: (422, "A file is empty."),
    Code.DAMAGED_IMAGE: (422, "A photo is damaged or truncated."),
    Code.TOO_MANY_PHOTOS: (422, "The request has more photos than this route takes."),
    Code.INVALID_FIELD: (422, "A field is unknown, or has a value that it can't take."),
    Code.MALFORMED_BODY: (422, "The body is not complete, valid multipart/form-data or JSON."),
    Code.INTERNAL_ERROR: (500, "The service failed. Its log has the cause, under X-Request-ID."),
    Code.BUSY: (503, "The service is at capacity. Try again after Retry-After seconds."),
    Code.SHUTTING_DOWN: (503, "The service is shutting down."),
    Code.FEEDBACK_FULL: (507, "The feedback folder is at its limit, so the photo was not kept."),
}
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
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_PHOTO_CODES: dict[type[PhotoError], Code] = {
    EmptyPhotoError: Code.EMPTY_IMAGE,
    NotAnImageError: Code.NOT_AN_IMAGE,
    PhotoTooLargeError: Code.PHOTO_TOO_LARGE,
}


class Problem(Schema):
    type: str = "about:blank"
    title: str
    status: int
    code: Code
    """Stable: branch on this."""
    detail: str
    """Names the cause, and the file if there is one."""
    photo_index: int | None = None
    """The position of the photo that is at fault, from 0."""


class ProblemError(Exception):
    def __init__(
        self, code: Code, detail: str | None = None, photo_index: int | None = None
    ) -> None:
        status, meaning = CATALOGUE[code]
        title = HTTPStatus(status).phrase
        self.problem = Problem(
            title=title, status=status, code=code, detail=detail or meaning, photo_index=photo_index
        )

    def response(self, headers: Mapping[str, str] | None = None) -> JSONResponse:
        status = self.problem.status
        all_headers = {**_HEADERS.get(status, {}), **(headers or {})}
        return JSONResponse(self.problem.model_dump(), status, all_headers, MEDIA_TYPE)


@contextmanager
def naming_photo(filename: str, index: int) -> Iterator[None]:
    try:
        yield
    except PhotoError as error:
        code = _PHOTO_CODES.get(type(error), Code.DAMAGED_IMAGE)
        raise ProblemError(code, f'"{filename}" {error}.', index) from None


def documented(*codes: Code) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, with an example of each code."""
    responses: dict[int | str, dict[str, Any]] = {}
    for status in sorted({CATALOGUE[code][0] for code in codes}):
        own = [code for code in codes if CATALOGUE[code][0] == status]
        examples = {code: {"value": ProblemError(code).problem.model_dump()} for code in own}
        schema = {"$ref": "#/components/schemas/Problem"}
        responses[status] = {
            "description": "\n".join(f"- `{code}`: {CATALOGUE[code][1]}" for code in own),
            "headers": {name: {"schema": {"type": "string"}} for name in _HEADERS.get(status, ())},
            "content": {MEDIA_TYPE: {"schema": schema, "examples": examples}},
        }
    return responses
