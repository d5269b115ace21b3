"""The formats that are taken, and how each is recognised and opened."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile

from leafcheck.errors import DamagedPhotoError, EmptyPhotoError, NotAnImageError, PhotoError
from leafcheck.images import heif, jpeg, limits, png, tiff, webp
from leafcheck.images.helper import Reserve

Opener = Callable[[bytes, int, Reserve], Image.Image]


class Format(NamedTuple):
    name: str
    signature: bytes
    open: Opener
    """From the file's bytes, and the pixels that are needed on its short side. It checks the
    limits, and reserves the memory that loading will take."""

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Decoders raise many types on bad bytes, and their messages may quote the file."""
        try:
            yield
        except PhotoError:
            raise
        except (Image.DecompressionBombError, MemoryError) as error:
            raise limits.too_costly() from error
        except Exception as error:
            raise DamagedPhotoError(f"is a damaged or truncated {self.name} file") from error


def _in_full(decoder: type[ImageFile]) -> Opener:
    def opened(data: bytes, _needed_px: int, reserve: Reserve) -> Image.Image:
        image = decoder(io.BytesIO(data))
        limits.check_pixels(*image.size)
        reserve(4 * image.width * image.height)
        return image

    return opened


# Naming the decoders keeps uploads away from Pillow's other plugins, such as EPS.
_FORMATS = (
    Format("JPEG", rb"\xff\xd8\xff", jpeg.open_jpeg),
    Format("PNG", rb"\x89PNG\r\n\x1a\n", png.open_png),
    Format("WebP", rb"RIFF.{4}WEBP", webp.open_webp),
    Format("AVIF", rb"\0\0..ftyp(....){0,8}?avi[fs]", heif.open_avif),
    Format("HEIC", rb"\0\0..ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", heif.open_heic),
    Format("TIFF", rb"II[*+]\0|MM\0[*+]", tiff.open_tiff),
    Format("BMP", rb"BM.{12}[\x0c-\x7c]\0\0\0", _in_full(BmpImageFile)),
    Format("GIF", rb"GIF8[79]a", _in_full(GifImageFile)),
)
FORMAT_NAMES = tuple(kind.name for kind in _FORMATS)


def format_of(data: bytes) -> Format:
    if not data:
        raise EmptyPhotoError("is empty")
    for kind in _FORMATS:
        if re.match(kind.signature, data, re.DOTALL):
            return kind
    raise NotAnImageError(f"is not an image in a supported format ({', '.join(FORMAT_NAMES)})")
