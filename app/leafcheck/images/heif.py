"""Open HEIC and AVIF, which share a container (ISO/IEC 14496-12 and 23008-12)."""

import io
import struct

import pillow_heif
from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from leafcheck.images import limits
from leafcheck.images.helper import Reserve

_MOST_BOXES = 1000
_EXIF_ITEM, _UNKNOWN_ITEM = b"\0\0Exif", b"\0\0skip"


def open_heic(data: bytes, needed_px: int, reserve: Reserve) -> Image.Image:
    _check_whole(data)
    image = pillow_heif.HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]
    limits.check_pixels(*image.size, limits.MAX_SHRINKABLE_PIXELS)
    image.draft(None, (needed_px, needed_px))  # a thumbnail decodes a hundred times faster
    limits.check_pixels(*image.size)
    reserve((10 if image.info["bit_depth"] <= 8 else 20) * image.width * image.height)
    return image


def open_avif(data: bytes, _needed_px: int, reserve: Reserve) -> Image.Image:
    try:
        image = AvifImageFile(io.BytesIO(data))
    except (SyntaxError, ValueError):
        # Broken EXIF fails the whole file. Its orientation is stored elsewhere.
        image = AvifImageFile(io.BytesIO(data.replace(_EXIF_ITEM, _UNKNOWN_ITEM, 1)))
    limits.check_pixels(*image.size)
    reserve(14 * image.width * image.height)
    return image


def _check_whole(data: bytes) -> None:
    """A truncated file's thumbnail may well be intact."""
    start = 0
    for _ in range(_MOST_BOXES):
        if start + 16 > len(data):
            return
        size, kind, large_size = struct.unpack_from(">I4sQ", data, start)
        start += large_size if size == 1 else size or len(data) - start
        # Some phones append data of their own, which is no box.
        if start > len(data) and kind in (b"mdat", b"meta"):
            raise EOFError
