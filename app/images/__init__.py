"""Bytes to upright RGB pixels, within limits."""

from app.images.decoding import Photo, decode, decode_photo, upright_picture
from app.images.files import capture_time, find_photos, read_photo
from app.images.framing import Framing
from app.images.opening import (
    check_byte_count,
    check_partial_photo,
    check_photo,
)

__all__ = [
    "Framing",
    "Photo",
    "capture_time",
    "check_byte_count",
    "check_partial_photo",
    "check_photo",
    "decode",
    "decode_photo",
    "find_photos",
    "read_photo",
    "upright_picture",
]
