"""Read a request's photos and fields, from a form, JSON or one photo as the body."""

from collections.abc import AsyncGenerator

from starlette.requests import Request

from leafcheck.api.json_upload import read_json
from leafcheck.api.multipart import read_multipart
from leafcheck.api.problems import Code, ProblemError
from leafcheck.api.uploads import Submission


async def read_submission(
    request: Request, chunks: AsyncGenerator[bytes, None], into: Submission
) -> None:
    for name, value in request.query_params.multi_items():
        into.add_field(name, value)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        await read_multipart(request.headers, chunks, into)
    elif media_type == "application/json":
        await read_json(chunks, into)
    elif media_type.startswith(("image/", "application/octet-stream")):
        upload = into.add_photo()
        async for chunk in chunks:
            upload.write(chunk)
    else:
        raise ProblemError(Code.MISSING_IMAGE)
