"""A request's photos and fields, held in memory as they arrive, however they were sent.

A photo is refused as soon as it breaks a limit.
"""

import io
from dataclasses import dataclass, field

from pydantic.alias_generators import to_camel

from leafcheck.api.problems import Code, ProblemError, naming_photo
from leafcheck.images import check_byte_count, check_start

MAX_FIELD_BYTES = 1024
_MAX_FIELDS = 32
_MAX_NAME_LENGTH = 255
_SIGNATURE_BYTES = 64
_LONGEST_HEADER_BYTES = 2**20


@dataclass
class Upload:
    filename: str
    index: int
    content: io.BytesIO = field(default_factory=io.BytesIO)
    _next_check_bytes: float = _SIGNATURE_BYTES

    def write(self, piece: bytes | memoryview) -> None:
        size_bytes = self.content.tell() + len(piece)
        with naming_photo(self.filename, self.index):
            check_byte_count(size_bytes)
            self.content.write(piece)
            if size_bytes >= self._next_check_bytes:
                is_settled = check_start(self.content.getvalue())
                is_last = is_settled or size_bytes > _LONGEST_HEADER_BYTES
                self._next_check_bytes = float("inf") if is_last else 1.5 * size_bytes


class Submission:
    def __init__(self, max_photos: int) -> None:
        self.uploads: list[Upload] = []
        self.fields: dict[str, object] = {}
        self._max_photos, self._field_count = max_photos, 0

    def add_photo(self, filename: str = "") -> Upload:
        index = len(self.uploads)
        if index == self._max_photos:
            most = f"at most {index} photos" if index > 1 else "one photo at a time"
            raise ProblemError(Code.TOO_MANY_PHOTOS, f"Send {most}.")
        self.uploads.append(Upload(filename[:_MAX_NAME_LENGTH] or f"photo {index + 1}", index))
        return self.uploads[-1]

    def add_field(self, name: str, value: object) -> None:
        name = name[:_MAX_NAME_LENGTH]
        self._field_count += 1
        if self._field_count > _MAX_FIELDS:
            raise ProblemError(Code.INVALID_FIELD, "The request has too many fields.")
        if len(str(value)) > MAX_FIELD_BYTES:
            raise ProblemError(
                Code.INVALID_FIELD, f'"{name}" is over {MAX_FIELD_BYTES} bytes long.'
            )
        if value in ("", None):  # forms send an empty string for a field left blank
            return
        earlier = self.fields.setdefault(to_camel(name) if "_" in name else name, value)
        if str(earlier).lower() != str(value).lower():
            raise ProblemError(Code.INVALID_FIELD, f'"{name}" is sent twice, with two values.')

    def check_has_photos(self, where: str) -> None:
        if not self.uploads:
            sent = ", ".join(f'"{name}"' for name in self.fields) or "nothing"
            raise ProblemError(
                Code.MISSING_IMAGE, f"Send a photo {where}. The request held {sent}."
            )

    def close(self) -> None:
        """Parsers and tracebacks form cycles, which would hold the bytes until collected."""
        for upload in self.uploads:
            upload.content.close()
