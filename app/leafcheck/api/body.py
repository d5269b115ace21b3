"""Read a request's photos and fields, from a form, JSON or one photo as the body."""

from collections.abc import AsyncGenerator

from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from leafcheck.api.json_upload import read_json
from leafcheck.api.problems import Code, ProblemError, naming_photo
from leafcheck.api.uploads import Submission
from leafcheck.images import MAX_PHOTO_BYTES, check_byte_count

Chunks = AsyncGenerator[bytes, None]
_MOST_PARTS = 200


class _FormParser(MultiPartParser):
    spool_max_size = 0  # which means that no upload ever goes to disk
    has_ended = False  # Starlette takes a form that is cut short for a whole one

    def on_part_begin(self) -> None:
        super().on_part_begin()
        self._part_bytes = 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        """Starlette limits the size of fields, but not of files."""
        self._part_bytes += end - start
        if self._part_bytes > MAX_PHOTO_BYTES:
            index = sum(name == "image" for name, _ in self.items)
            self.on_part_end()  # which adds it to the items
            with naming_photo(getattr(self.items[-1][1], "filename", "A field"), index):
                check_byte_count(self._part_bytes)
        super().on_part_data(data, start, end)

    def on_end(self) -> None:
        self.has_ended = True


async def read_submission(request: Request, chunks: Chunks, into: Submission) -> None:
    for name, value in request.query_params.multi_items():
        into.add_field(name, value)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        await _read_form(request, chunks, into)
    elif media_type == "application/json":
        await read_json(chunks, into)
    elif media_type.startswith(("image/", "application/octet-stream")):
        upload = into.add_photo()
        async for chunk in chunks:
            upload.write(chunk)
    else:
        raise ProblemError(Code.MISSING_IMAGE)


async def _read_form(request: Request, chunks: Chunks, into: Submission) -> None:
    parser = _FormParser(
        request.headers,
        chunks,
        max_files=_MOST_PARTS,
        max_fields=_MOST_PARTS,
        max_part_size=MAX_PHOTO_BYTES,
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise ProblemError(Code.MALFORMED_BODY, f"The form is wrong. {error.message}") from None
    try:
        if not parser.has_ended:
            raise ProblemError(Code.MALFORMED_BODY, "The form is cut short.")
        for name, part in form.multi_items():
            if name != "image":
                into.add_field(name, part if isinstance(part, str) else part.filename)
            elif isinstance(part, str):
                # With no file name it is taken for text, and for Latin-1, as no photo is UTF-8.
                if part:
                    into.add_photo().write(part.encode("latin-1", "replace"))
            elif part.filename or part.size:  # with neither, a file input was left unfilled
                into.add_photo(part.filename or "").write(await part.read())
                await part.close()
    finally:
        await form.close()
    into.check_has_photos('in a field named "image"')
