"""Open a PNG. Pillow fails on broken metadata, so it gets only the chunks that decide pixels."""

import io
import re
import zlib
from collections.abc import Iterator

from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from leafcheck.images import limits
from leafcheck.images.helper import Reserve

_SIGNATURE_BYTES = 8
_PICTURE = re.compile(rb"IHDR|PLTE|tRNS|IDAT")
_METADATA = re.compile(rb"iCCP|eXIf|(?:tE|zT|iT)Xt(?:XML:com\.adobe\.xmp|Raw profile type exif)\0")


def open_png(data: bytes, _needed_px: int, reserve: Reserve) -> Image.Image:
    chunks = (chunk for chunk in _chunks(data) if _is_wanted(chunk))
    image = PngImageFile(io.BytesIO(b"".join([data[:_SIGNATURE_BYTES], *chunks])))
    limits.check_pixels(*image.size)
    reserve(4 * image.width * image.height)
    return image


def _chunks(data: bytes) -> Iterator[memoryview]:
    """Each is whole: its length, type, content and checksum."""
    at, view = _SIGNATURE_BYTES, memoryview(data)
    while data[at + 4 : at + 8] not in (b"IEND", b""):
        end = at + 12 + int.from_bytes(data[at : at + 4])
        yield view[at:end]
        at = end


def _is_wanted(chunk: memoryview) -> bool:
    if _METADATA.match(chunk, 4):
        return zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
    return bool(_PICTURE.match(chunk, 4))
