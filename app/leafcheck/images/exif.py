"""What EXIF says of a photo. Editors often leave it broken, and the pixels are still good."""

import struct
from contextlib import suppress
from datetime import datetime

from PIL import ExifTags, Image

_BROKEN = (KeyError, SyntaxError, ValueError, TypeError, AttributeError, OSError, struct.error)
_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
QUARTER_TURNS = frozenset(_UPRIGHTING[orientation] for orientation in (5, 6, 7, 8))
_MOST_BYTES = 2**17  # twice what a JPEG can hold


def bound(image: Image.Image) -> None:
    """Pillow makes an object of each of a tag's values, however many there are."""
    if image.info.get("exif"):
        image.info["exif"] = image.info["exif"][:_MOST_BYTES]


def uprighting(image: Image.Image) -> Image.Transpose | None:
    with suppress(*_BROKEN):
        return _UPRIGHTING[image.getexif()[ExifTags.Base.Orientation]]
    return None


def taken_at(image: Image.Image) -> datetime | None:
    """By the camera's clock, with no zone: most cameras don't record one."""
    with suppress(*_BROKEN):
        taken = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
        return datetime.fromisoformat(taken[:10].replace(":", "-") + taken[10:19])
    return None
