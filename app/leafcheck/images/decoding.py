"""Decode a photo, once, into all that is wanted of it."""

import io
import math
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leafcheck.images import colour, exif
from leafcheck.images.formats import format_of
from leafcheck.images.framing import Framing, framed
from leafcheck.images.helper import Reserve
from leafcheck.images.isolation import ReserveMemory, isolated

PREVIEW_PX = 640
_LEAST_PREVIEW_PX = 360  # on the short side


@dataclass(frozen=True)
class Photo:
    pixels: NDArray[np.uint8]
    """Upright sRGB, as (height, width, 3). A long photo is several frames, end to end."""
    box: tuple[float, float, float, float]
    """The left, top, right and bottom of `pixels`, as fractions of the upright photo."""
    taken_at: datetime | None
    preview: bytes | None
    """The whole photo as an upright JPEG with no metadata, at most PREVIEW_PX a side."""


def decode(
    data: bytes,
    framing: Framing,
    *,
    preview: bool = False,
    reserve_memory: ReserveMemory = nullcontext,
) -> Photo:
    """Raises a PhotoError that says what is wrong. Asking for a preview changes no pixel."""
    return isolated(partial(_photo, framing=framing, preview=preview), data, reserve_memory)


def decode_photo(data: bytes, size_px: int) -> NDArray[np.uint8]:
    """The pixels alone, stretched to a square however long the photo is."""
    return isolated(partial(_square, size_px=size_px), data)


def upright_picture(data: bytes, longest_px: int) -> Image.Image:
    """The whole photo in sRGB, shrunk if a side is over `longest_px`."""
    return isolated(partial(_whole, longest_px=longest_px), data)


# All that follows runs in a helper process.


def _photo(data: bytes, reserve: Reserve, framing: Framing, preview: bool) -> Photo:
    source = _Source(data, framing.needed_px, reserve)
    return Photo(
        pixels=np.asarray(source.upright(framing.repeated(*framing.parts_of(*source.size)))),
        box=framing.box_in(*source.size),
        taken_at=source.taken_at,
        preview=_preview(data, source, reserve) if preview else None,
    )


def _square(data: bytes, reserve: Reserve, size_px: int) -> NDArray[np.uint8]:
    return np.asarray(_Source(data, size_px, reserve).upright(Framing(size_px, size_px)))


def _whole(data: bytes, reserve: Reserve, longest_px: int) -> Image.Image:
    return _Source(data, longest_px, reserve).whole(longest_px)


def _preview(data: bytes, source: "_Source", reserve: Reserve) -> bytes:
    # A JPEG was shrunk to what the model needs, which is too little for a person.
    if source.format.name == "JPEG" and min(source.size) < _LEAST_PREVIEW_PX:
        source = _Source(data, _LEAST_PREVIEW_PX, reserve)
    file = io.BytesIO()
    source.whole(PREVIEW_PX).save(file, "JPEG", quality=80)
    return file.getvalue()


class _Source:
    """A photo's pixels as the file stores them, and what it takes to show them."""

    def __init__(self, data: bytes, needed_px: int, reserve: Reserve) -> None:
        self.format, self._data = format_of(data), data
        with self.format.errors():
            self._image = image = self.format.open(data, needed_px, reserve)
            exif.bound(image)
            self.taken_at = exif.taken_at(image)  # loading closes a TIFF, whose tags are read late
            image.load()
            self._turn = exif.uprighting(image)
        self._is_sideways = self._turn in exif.QUARTER_TURNS
        self.size = (image.height, image.width) if self._is_sideways else image.size

    def upright(self, framing: Framing) -> Image.Image:
        with self.format.errors():
            small = framed(self._image, framing.turned() if self._is_sideways else framing)
            small = colour.in_srgb(small, self._image, self._data)
        small.info = {}
        return small if self._turn is None else small.transpose(self._turn)

    def whole(self, longest_px: int) -> Image.Image:
        scale = min(1, longest_px / max(self.size))
        # Rounded up, so that a copy is never longer for its width than the photo.
        width, height = (math.ceil(side * scale - 1e-6) for side in self.size)
        return self.upright(Framing(width, height))
