"""A request's photos and fields, held in memory, however they were sent."""

from dataclasses import dataclass, field

from pydantic.alias_generators import to_camel

from leafcheck.api.problems import Code, ProblemError, naming_photo
from leafcheck.images import check_byte_count

_MAX_FIELDS, MAX_FIELD_BYTES = 32, 1024
_MAX_NAME_LENGTH = 255


@dataclass
class Upload:
    filename: str
    index: int
    size_bytes: int = 0
    pieces: list[bytes] = field(default_factory=list)

    def write(self, piece: bytes) -> None:
        self.size_bytes += len(piece)
        with naming_photo(self.filename, self.index):
            check_byte_count(self.size_bytes)
        self.pieces.append(piece)

    def take(self) -> bytes:
        """The photo, which this then no longer holds."""
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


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
            upload.pieces.clear()
