"""Which part of a photo a model sees, and shrinking that part to the model's size."""

import math
from typing import NamedTuple

from PIL import Image

from leafcheck.errors import PhotoTooLargeError
from leafcheck.images import colour

# A phone's full-screen photo is 20:9. Anything longer is seen in parts: stretched to a square, its
# leaves would be slivers.
_MOST_STRETCH = 2.25
_MOST_PARTS = 4
_BAND_PIXELS = 2_000_000


class Framing(NamedTuple):
    """The pixels that a model takes."""

    width: int
    height: int
    crop: float | None = None
    """None stretches the photo. Otherwise the largest centred part of the right shape is taken,
    and this share of its sides is kept: 0.875 is "resize to 256, and crop to 224"."""
    resample: Image.Resampling = Image.Resampling.BICUBIC
    squash: bool = False
    """Stretch the photo before it is cropped."""

    @property
    def needed_px(self) -> int:
        """A photo with this many pixels on its short side fills the frame, either way up."""
        return math.ceil(max(self.width, self.height) / (self.crop or 1))

    def turned(self) -> "Framing":
        return self._replace(width=self.height, height=self.width)

    def parts_of(self, width: int, height: int) -> tuple[int, int]:
        """How many frames a photo fills, across and down."""
        if self.crop and not self.squash:
            return 1, 1
        stretch = (width * self.height) / (height * self.width)
        parts = math.ceil(max(stretch, 1 / stretch) / _MOST_STRETCH - 1e-9)
        if parts > _MOST_PARTS:
            raise PhotoTooLargeError(
                f"is {width} × {height} pixels, which is too long to judge; crop it until it is at "
                f"most {_MOST_PARTS * _MOST_STRETCH:g} times as long as it is wide"
            )
        return (parts, 1) if stretch > 1 else (1, parts)

    def repeated(self, across: int, down: int) -> "Framing":
        return self._replace(width=self.width * across, height=self.height * down)

    def seen_of(self, width: int, height: int) -> tuple[float, float]:
        """The size of the centred part that is taken from a photo."""
        if not self.crop or self.squash:
            return (self.crop or 1) * width, (self.crop or 1) * height
        aspect = self.width / self.height
        return self.crop * min(width, aspect * height), self.crop * min(height, width / aspect)

    def box_in(self, width: int, height: int) -> tuple[float, float, float, float]:
        """That part's left, top, right and bottom, as fractions of the photo."""
        seen_width, seen_height = self.seen_of(width, height)
        left, top = (1 - seen_width / width) / 2, (1 - seen_height / height) / 2
        return left, top, 1 - left, 1 - top


def framed(image: Image.Image, framing: Framing) -> Image.Image:
    width, height = framing.seen_of(*image.size)
    # Averaging whole blocks is far cheaper than a filter, and as good down to twice the size.
    across, down = max(1, int(width / framing.width / 2)), max(1, int(height / framing.height / 2))
    left, top = (image.width - width) / 2, (image.height - height) / 2
    box = (left / across, top / down, (left + width) / across, (top + height) / down)
    reduced = _reduced(image, across, down)
    return reduced.resize((framing.width, framing.height), framing.resample, box)


def _reduced(image: Image.Image, across: int, down: int) -> Image.Image:
    """Flatten and shrink a band at a time, so that a large photo is never held twice."""
    if colour.is_flat(image):
        return image if across == down == 1 else image.reduce((across, down))
    rows = down * max(1, _BAND_PIXELS // (image.width * down))
    bands = [
        colour.flattened(image.crop((0, top, image.width, min(top + rows, image.height)))).reduce(
            (across, down)
        )
        for top in range(0, image.height, rows)
    ]
    reduced = Image.new(bands[0].mode, (bands[0].width, math.ceil(image.height / down)))
    for index, band in enumerate(bands):
        reduced.paste(band, (0, index * rows // down))
    return reduced
