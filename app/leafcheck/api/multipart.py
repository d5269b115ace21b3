"""Read a form with Starlette's parser, in memory, checking each part as it arrives."""

import io
from collections.abc import AsyncGenerator

from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException, MultiPartParser

from leafcheck.api.problems import Code, ProblemError
from leafcheck.api.uploads import MAX_FIELD_BYTES, Submission
from leafcheck.images import MAX_PHOTO_BYTES

_MOST_PARTS = 200


async def read_multipart(
    headers: Headers, chunks: AsyncGenerator[bytes, None], into: Submission
) -> None:
    parser = _Parser(headers, chunks, into)
    try:
        await (await parser.parse()).close()
        if not parser.has_ended:  # Starlette takes a form that is cut short for a whole one
            raise MultiPartException("It is cut short.")
    except MultiPartException as error:
        raise ProblemError(Code.MALFORMED_BODY, f"The form is wrong. {error.message}") from None
    finally:
        parser.content.close()
    into.check_has_photos('in a field named "image"')


class _Parser(MultiPartParser):
    """It keeps the parts' bytes from Starlette, which would write a large file to disk."""

    def __init__(
        self, headers: Headers, chunks: AsyncGenerator[bytes, None], into: Submission
    ) -> None:
        super().__init__(headers, chunks, max_files=_MOST_PARTS, max_fields=_MOST_PARTS)
        self._into, self.content, self.has_ended = into, io.BytesIO(), False

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self.content.write(memoryview(data)[start:end])
        if self.content.tell() > MAX_PHOTO_BYTES:
            self.on_part_end()  # which refuses a photo or a field by name
            raise MultiPartException("A part of it is too large.")

    def on_part_end(self) -> None:
        super().on_part_end()
        content, self.content = self.content.getvalue(), io.BytesIO()
        name, part = self.items[-1]
        filename = "" if isinstance(part, str) else part.filename
        if name != "image":
            text = content[: 4 * MAX_FIELD_BYTES + 1].decode(errors="replace")
            self._into.add_field(name, filename or text)
        elif filename or content:  # with neither, a file input was left unfilled
            self._into.add_photo(filename or "").write(content)

    def on_end(self) -> None:
        self.has_ended = True
