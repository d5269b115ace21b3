"""Bytes to upright RGB pixels and a capture time, within limits."""

from leafcheck.images.decoding import Photo, decode, decode_photo, upright_picture
from leafcheck.images.files import find_photos, read_photo
from leafcheck.images.formats import FORMAT_NAMES
from leafcheck.images.framing import Framing
from leafcheck.images.limits import MAX_PHOTO_BYTES, check_byte_count

__all__ = [
    "FORMAT_NAMES",
    "MAX_PHOTO_BYTES",
    "Framing",
    "Photo",
    "check_byte_count",
    "decode",
    "decode_photo",
    "find_photos",
    "read_photo",
    "upright_picture",
]
