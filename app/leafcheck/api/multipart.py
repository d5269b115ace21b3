"""Read a multipart form as it arrives.

Starlette's own parser reads the whole body first, and writes large files to disk.
"""

from collections.abc import AsyncIterator

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from leafcheck.api.problems import Code, ProblemError
from leafcheck.api.uploads import MAX_FIELD_BYTES, Submission, Upload

_MAX_PARTS = 200


async def read_multipart(chunks: AsyncIterator[bytes], boundary: bytes, into: Submission) -> None:
    form = _Form(into)
    try:
        parser = form.parser(boundary)
        async for chunk in chunks:
            parser.write(chunk)
    except FormParserError:
        form.has_ended = False
    if not form.has_ended:
        raise ProblemError(
            Code.MALFORMED_BODY, "The body is not complete, valid multipart/form-data."
        )
    into.check_has_photos('in a field named "image"')


class _Form:
    def __init__(self, submission: Submission) -> None:
        self.has_ended = False
        self._submission, self._parts = submission, 0
        self._header_name = self._header_value = self._disposition = self._value = b""
        self._name = self._filename = ""
        self._upload: Upload | None = None

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header_field,
                "on_header_value": self._on_header_value,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_headers_finished,
                "on_part_data": self._on_part_data,
                "on_part_end": self._on_part_end,
                "on_end": self._on_end,
            },
        )

    def _on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header_name += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._header_value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = self._header_value
        self._header_name = self._header_value = b""

    def _on_headers_finished(self) -> None:
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise ProblemError(Code.INVALID_FIELD, "The request has too many fields.")
        options = parse_options_header(self._disposition)[1]
        self._name, self._filename = (
            options.get(key, b"").decode(errors="replace") for key in (b"name", b"filename")
        )
        self._disposition, self._value, self._upload = b"", b"", None

    def _on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._name == "image":
            self._upload = self._upload or self._submission.add_photo(self._filename)
            self._upload.write(memoryview(data)[start:end])
        elif not self._filename and len(self._value) <= 4 * MAX_FIELD_BYTES:
            self._value += data[start:end]

    def _on_part_end(self) -> None:
        if self._name != "image":
            value = self._filename or self._value.decode(errors="replace")
            self._submission.add_field(self._name, value)
        elif self._filename and not self._upload:
            # An empty file. With no name either, it is a file input that was left unfilled.
            self._submission.add_photo(self._filename)

    def _on_end(self) -> None:
        self.has_ended = True
