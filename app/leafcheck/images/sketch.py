"""A perceptual hash, which is nearly the same for a photo and its resized copies."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_SIDE_PX, _WAVES = 32, 14
SKETCH_LENGTH = _WAVES**2 - 1
_COSINES = np.cos(np.pi / _SIDE_PX * np.outer(np.arange(_WAVES), np.arange(_SIDE_PX) + 0.5))


def sketch_of(pixels: NDArray[np.uint8]) -> NDArray[np.int8]:
    """The signs of the picture's slowest waves. A flat picture has none, so it matches nothing."""
    grey = Image.fromarray(pixels).convert("L").resize((_SIDE_PX,) * 2, Image.Resampling.BOX)
    waves = (_COSINES @ np.asarray(grey) @ _COSINES.T).ravel()[1:]
    return np.asarray(np.sign(waves.round()), np.int8)
