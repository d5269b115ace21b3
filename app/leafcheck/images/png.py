"""Open a PNG, giving Pillow only the chunks that decide its pixels.

Pillow fails on large or broken metadata, and takes any number of chunks.
"""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from PIL.PngImagePlugin import PngImageFile, PngStream

from leafcheck.errors import PhotoTooLargeError
from leafcheck.images import limits

_SIGNATURE_BYTES = 8
_MAX_CHUNKS = 100_000  # some encoders write one for each row
_MAX_METADATA_BYTES = limits.MB
_METADATA = re.compile(rb"iCCP|eXIf|(?:tE|zT|iT)Xt(?:XML:com\.adobe\.xmp|Raw profile type exif)\0")


def check_start(data: bytes) -> None:
    limits.check_pixels(*struct.unpack(">II", data[data.index(b"IHDR", 12, 16) + 4 : 24]))


def open_png(data: bytes, _needed_px: int) -> limits.Opened:
    check_start(data)
    header: dict[bytes, memoryview] = {}
    metadata: dict[bytes, memoryview] = {}
    compressed = []
    for kind, chunk in _chunks(data):
        if kind == b"IDAT":
            compressed.append(chunk[8:-4])
        elif kind in (b"IHDR", b"PLTE", b"tRNS"):
            header.setdefault(kind, chunk)
        elif len(chunk) < _MAX_METADATA_BYTES and (found := _METADATA.match(chunk, 4)):
            metadata.setdefault(found[0], chunk)
    one_chunk = struct.pack(">I4s", sum(map(len, compressed)), b"IDAT")
    stream = b"".join([data[:_SIGNATURE_BYTES], *header.values(), one_chunk, *compressed])
    image = PngImageFile(io.BytesIO(stream))
    for name, chunk in metadata.items():
        with suppress(SyntaxError, ValueError, IndexError, OSError):
            reader = PngStream(io.BytesIO(chunk[8:]))
            reader.call(name[:4], 0, len(chunk) - 12)
            image.info |= reader.im_info
    return limits.Opened(image, len(stream) + 4 * image.width * image.height)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's type, and the whole of it: length, type, content and checksum."""
    at, view = _SIGNATURE_BYTES, memoryview(data)
    for _ in range(_MAX_CHUNKS):
        kind, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        if kind in (b"IEND", b""):
            return
        yield kind, view[at:end]
        at = end
    raise PhotoTooLargeError("has far more PNG chunks than any photo needs")
