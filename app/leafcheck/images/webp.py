"""Open a WebP (RFC 9649), of which Pillow holds four full-size copies."""

import io

from PIL import Image
from PIL.WebPImagePlugin import WebPImageFile

from leafcheck.images import limits
from leafcheck.images.helper import Reserve


def open_webp(data: bytes, _needed_px: int, reserve: Reserve) -> Image.Image:
    width, height = _size(data)  # Pillow sets two of the copies aside before it will say
    limits.check_pixels(width, height, limits.MAX_WEBP_PIXELS)
    reserve(16 * width * height)
    return WebPImageFile(io.BytesIO(data))


def _size(data: bytes) -> tuple[int, int]:
    # For each kind of first chunk: where the sides are, their spacing and size in bits, and
    # whether each is stored less one.
    at, spacing, bits, less = {
        b"VP8 ": (26, 16, 14, 0),
        b"VP8L": (21, 14, 14, 1),
        b"VP8X": (24, 24, 24, 1),
    }[data[12:16]]
    sides = int.from_bytes(data[at : at + 6], "little")
    return sides % 2**bits + less, (sides >> spacing) % 2**bits + less
