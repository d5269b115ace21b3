"""Open HEIC and AVIF, which share a container (ISO/IEC 14496-12 and 23008-12)."""

import io
import struct

import pillow_heif
from PIL import AvifImagePlugin

from leafcheck.cpus import usable_cpus
from leafcheck.images import limits

_MOST_BOXES = 1000
_EXIF_ITEM, _UNKNOWN_ITEM = b"\0\0Exif", b"\0\0skip"

# Each thread's stack counts as memory, and neither library knows of a container's CPU quota.
pillow_heif.options.DECODE_THREADS = AvifImagePlugin.DEFAULT_MAX_THREADS = min(usable_cpus(), 4)


def open_heic(data: bytes, needed_px: int) -> limits.Opened:
    _check_whole(data)
    image = pillow_heif.HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]
    limits.check_pixels(*image.size, limits.MAX_SHRINKABLE_PIXELS)
    image.draft(None, (needed_px, needed_px))  # a thumbnail decodes a hundred times faster
    limits.check_pixels(*image.size)
    bytes_per_pixel = 10 if image.info["bit_depth"] <= 8 else 20
    return limits.Opened(image, bytes_per_pixel * image.width * image.height)


def open_avif(data: bytes, _needed_px: int) -> limits.Opened:
    try:
        image = _Avif(io.BytesIO(data))
    except (SyntaxError, ValueError):
        # Broken EXIF fails the whole file. Its orientation is stored elsewhere.
        image = _Avif(io.BytesIO(data.replace(_EXIF_ITEM, _UNKNOWN_ITEM, 1)))
    limits.check_pixels(*image.size)
    return limits.Opened(image, 14 * image.width * image.height)


class _Avif(AvifImagePlugin.AvifImageFile):
    def load_prepare(self) -> None:
        del self._decoder  # it has handed over the pixels, and holds two more copies
        super().load_prepare()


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
