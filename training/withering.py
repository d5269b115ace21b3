"""Dry a cut-out leaf: brown it, crease it, and roll it up."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from training.compose import BICUBIC, smooth_noise

# From straw to nearly black.
_DRY_COLOURS = np.array([[190, 160, 110], [150, 100, 55], [115, 85, 60], [65, 48, 42]])


def wither(cutout: Image.Image, rng: Generator) -> Image.Image:
    leaf = cutout.crop(cutout.getbbox()).resize(cutout.size, BICUBIC)
    pixels = np.asarray(leaf, np.float32)
    shade, alpha = pixels[..., :3].mean(axis=2, keepdims=True), pixels[..., 3:]
    veins = (shade / np.average(shade, weights=alpha)) ** rng.uniform(0.4, 1.2)
    folds = np.tanh(3 * smooth_noise(leaf.size, int(rng.integers(3, 9)), rng))
    colour = rng.dirichlet([0.5] * len(_DRY_COLOURS)) @ _DRY_COLOURS
    dry = np.dstack([colour * veins * np.exp(rng.uniform(0.05, 0.3) * folds), alpha])
    return Image.fromarray(_rolled(dry, rng).clip(0, 255).astype(np.uint8))


def _rolled(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Each row is narrowed and shifted, which bends the leaf and makes its edge ragged."""
    side = len(pixels)
    rows, columns = np.indices((side, side))
    width = rng.uniform(0.12, 0.8) * np.exp(0.2 * smooth_noise((1, side), 10, rng)[..., 0])
    bend = 0.05 * side * smooth_noise((1, side), 3, rng)[..., 0]
    origins = [rows, side / 2 + (columns - side / 2 - bend) / width]
    channels = np.moveaxis(pixels, 2, 0)
    return np.dstack([ndimage.map_coordinates(one, origins, order=1) for one in channels])
