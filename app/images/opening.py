"""Recognise a photo and check its limits, from its header alone."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

from app.errors import (
    DamagedPhotoError,
    EmptyPhotoError,
    NotAnImageError,
    PhotoError,
    PhotoTooLargeError,
)
from app.images import boxes, jpeg

MAX_PHOTO_BYTES = 32 * 2**20
MAX_BASELINE_JPEG_PIXELS = 200_000_000
MAX_PIXELS = 50_000_000
# Pillow keeps a pointer for each row, so a sliver of an image can cost more than its pixels.
MAX_SIDE_PX = 65_535
# JPEG shrinks while decoding. Leaving half again as many pixels keeps the final resize faithful.
_JPEG_HEADROOM = 1.5


class _Format(NamedTuple):
    name: str
    signature: bytes
    decoder: type[ImageFile]
    peak_bytes_per_pixel: int


# Naming the decoders keeps uploads away from Pillow's other plugins, such as EPS.
_FORMATS = (
    _Format("JPEG", rb"\xff\xd8\xff", JpegImageFile, 4),
    _Format("PNG", rb"\x89PNG\r\n\x1a\n", PngImageFile, 4),
    _Format("WebP", rb"RIFF.{4}WEBP", WebPImageFile, 16),
    _Format("AVIF", rb"\0\0..ftyp(....){0,8}?avi[fs]", AvifImageFile, 14),
    _Format("HEIC", rb"\0\0..ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", HeifImageFile, 12),
    _Format("TIFF", rb"II[*+]\0|MM\0[*+]", TiffImageFile, 12),
    _Format("BMP", rb"BM.{12}[\x0c-\x7c]\0\0\0", BmpImageFile, 4),
    _Format("GIF", rb"GIF8[79]a", GifImageFile, 4),
)


@contextmanager
def decoder_errors(format_name: str | None) -> Iterator[None]:
    """Decoders raise many types on bad bytes, and their messages may quote the file."""
    try:
        yield
    except (PhotoError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise PhotoTooLargeError(f"is over the limit of {MAX_PIXELS // 10**6} MP") from error
    except Exception as error:
        raise DamagedPhotoError(f"is a damaged or truncated {format_name} file") from error


def check_byte_count(count: int) -> None:
    if count > MAX_PHOTO_BYTES:
        raise PhotoTooLargeError(f"is over the limit of {MAX_PHOTO_BYTES // 2**20} MB a photo")


def check_partial_photo(start: bytes) -> bool:
    """Refuse a photo whose first bytes already break a limit. True once its header has passed."""
    with suppress(DamagedPhotoError):
        check_photo(start)
        return True
    return False


def check_photo(data: bytes) -> None:
    _open_header(data, _format_of(data))


def open_photo(data: bytes, size_px: int) -> tuple[ImageFile, int]:
    """The photo in its cheapest form that fills `size_px`, and the bytes that decoding needs."""
    check_byte_count(len(data))
    kind = _format_of(data)
    image, buffered_bytes = _open_header(data, kind)
    with decoder_errors(kind.name):
        if isinstance(image, JpegImageFile) and image.fp:
            jpeg.check_scans(data, image.fp.tell())
            size_px = round(size_px * _JPEG_HEADROOM)
        if isinstance(image, HeifImageFile):
            boxes.check_whole(data)
        image.draft(None, (size_px, size_px))
    return image, buffered_bytes + image.width * image.height * kind.peak_bytes_per_pixel


def _format_of(data: bytes) -> _Format:
    if not data:
        raise EmptyPhotoError("is empty")
    for kind in _FORMATS:
        if re.match(kind.signature, data, re.DOTALL):
            return kind
    names = ", ".join(kind.name for kind in _FORMATS)
    raise NotAnImageError(f"is not an image in a supported format ({names})")


def _open_header(data: bytes, kind: _Format) -> tuple[ImageFile, int]:
    """The image, and the bytes that its decoder buffers whatever the output's size."""
    stream = io.BytesIO(data)
    with decoder_errors(kind.name):
        image = kind.decoder(stream)
    pixels, limit, buffered_bytes = image.width * image.height, MAX_PIXELS, 0
    if isinstance(image, JpegImageFile):
        # A JPEG streams only when its first scan, whose header was just read, is its only one.
        one_scan = jpeg.first_scan_has_every_channel(data, stream.tell(), image.layers)
        if one_scan and not image.info.get("progressive"):
            limit = MAX_BASELINE_JPEG_PIXELS
        else:
            buffered_bytes = 2 * image.layers * pixels
    if pixels > limit or max(image.size) > MAX_SIDE_PX:
        raise PhotoTooLargeError(
            f"is {image.width} × {image.height} pixels; the limit for this kind of {kind.name} "
            f"is {limit // 10**6} MP, and {MAX_SIDE_PX} pixels a side"
        )
    return image, buffered_bytes
