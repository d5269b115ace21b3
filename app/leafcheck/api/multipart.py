"""Read a form with Starlette's parser, in memory, checking each part as it arrives."""

from collections.abc import AsyncGenerator

from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from leafcheck.api.problems import Code, ProblemError
from leafcheck.api.uploads import Submission, Upload
from leafcheck.images import MAX_PHOTO_BYTES

_LARGEST_TEXT_BYTES = 16 * 2**20  # as text, a part can take four times its size


async def read_multipart(
    headers: Headers, chunks: AsyncGenerator[bytes, None], into: Submission
) -> None:
    parser = _Parser(headers, chunks, into)
    try:
        await parser.parse()
        if not parser.has_ended:  # Starlette takes a form that is cut short for a whole one
            raise MultiPartException("It is cut short.")
        for upload, file in parser.photos:
            upload.write(await file.read())
            await file.close()
    except MultiPartException as error:
        raise ProblemError(Code.MALFORMED_BODY, f"The form is wrong. {error.message}") from None
    finally:
        for _, file in parser.photos:
            await file.close()
    into.check_has_photos('in a field named "image"')


class _Parser(MultiPartParser):
    spool_max_size = 0  # which means that no upload ever goes to disk

    def __init__(
        self, headers: Headers, chunks: AsyncGenerator[bytes, None], into: Submission
    ) -> None:
        super().__init__(headers, chunks, max_part_size=_LARGEST_TEXT_BYTES)
        self.photos: list[tuple[Upload, UploadFile]] = []
        self.has_ended, self._into, self._part_bytes = False, into, 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        super().on_part_data(data, start, end)
        self._part_bytes += end - start
        if self._part_bytes > MAX_PHOTO_BYTES:
            self.on_part_end()  # which refuses it by name

    def on_part_end(self) -> None:
        super().on_part_end()
        (name, part), size_bytes, self._part_bytes = self.items.pop(), self._part_bytes, 0
        if name != "image":
            self._into.add_field(name, part if isinstance(part, str) else part.filename)
            if size_bytes > MAX_PHOTO_BYTES:
                raise MultiPartException(f'"{name[:60]}" is too large.')
        elif isinstance(part, str):
            # A part with no file name is read as text, and as Latin-1, since no photo is UTF-8.
            if part:
                self._into.add_photo().write(part.encode("latin-1", "replace"))
        elif part.filename or size_bytes:  # with neither, a file input was left unfilled
            upload = self._into.add_photo(part.filename or "")
            upload.check_size(size_bytes)
            self.photos.append((upload, part))

    def on_end(self) -> None:
        self.has_ended = True
