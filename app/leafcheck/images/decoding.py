"""Decode a photo, once, into all that is wanted of it."""

import io
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leafcheck.images import colour, exif
from leafcheck.images.formats import format_of
from leafcheck.images.framing import Framing, framed
from leafcheck.images.isolation import ReserveMemory, isolated

PREVIEW_PX = 640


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
    work = partial(_decode, framing=framing, preview=preview)
    if format_of(data).is_predictable:
        return work(data, reserve_memory)
    return isolated(work, data, reserve_memory)


def decode_photo(data: bytes, size_px: int) -> NDArray[np.uint8]:
    """The pixels alone, stretched to a square. For trusted files: it uses no helper process."""
    with _loaded(data, size_px, nullcontext) as source:
        return np.asarray(source.upright(Framing(size_px, size_px)))


def upright_picture(data: bytes, longest_px: int) -> Image.Image:
    """The whole photo in sRGB, shrunk if a side is over `longest_px`."""
    with _loaded(data, longest_px, nullcontext) as source:
        return source.whole(longest_px)


def _decode(data: bytes, reserve_memory: ReserveMemory, framing: Framing, preview: bool) -> Photo:
    with _loaded(data, framing.needed_px, reserve_memory) as source:
        return Photo(
            pixels=np.asarray(source.upright(framing.repeated(*framing.parts_of(*source.size)))),
            box=framing.box_in(*source.size),
            taken_at=source.taken_at,
            preview=_jpeg(source.whole(PREVIEW_PX)) if preview else None,
        )


class _Source:
    """A photo's pixels as the file stores them, and what it takes to show them."""

    def __init__(self, image: Image.Image, data: bytes) -> None:
        self._image, self._data = image, data
        exif.bound(image)
        self.taken_at = exif.taken_at(image)  # a TIFF's is read from the file, which loading closes
        image.load()
        self._turn = exif.uprighting(image)
        self._is_sideways = self._turn in exif.QUARTER_TURNS
        self.size = (image.height, image.width) if self._is_sideways else image.size

    def upright(self, framing: Framing) -> Image.Image:
        small = framed(self._image, framing.turned() if self._is_sideways else framing)
        small = colour.in_srgb(small, self._image, self._data)
        small.info = {}
        return small if self._turn is None else small.transpose(self._turn)

    def whole(self, longest_px: int) -> Image.Image:
        scale = min(1, longest_px / max(self.size))
        # Rounded up, so that a copy is never longer for its width than the photo.
        width, height = (math.ceil(side * scale - 1e-6) for side in self.size)
        return self.upright(Framing(width, height))


@contextmanager
def _loaded(data: bytes, needed_px: int, reserve_memory: ReserveMemory) -> Iterator[_Source]:
    kind = format_of(data)
    with kind.errors():
        opened = kind.open(data, needed_px)
    with reserve_memory(opened.memory_bytes), kind.errors(), closing(opened.image):
        if opened.check:
            opened.check()
        yield _Source(opened.image, data)


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=80)
    return file.getvalue()
