"""Add symptoms to a leaf, to make the photos that the data lacks."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from training.compose import smooth_noise

# Hue in degrees, saturation, and the gain in brightness: each from, to.
_YELLOWED = np.array([[42, 58], [0.5, 0.95], [1.0, 1.6]])
_DEAD = np.array([[16, 38], [0.35, 0.8], [0.55, 1.2]])


def infect(
    leaf: Image.Image, donor: Image.Image, rng: Generator
) -> tuple[Image.Image, Image.Image] | None:
    """Copy a sick cutout's lesions onto green foliage: the result, and the lesions' mask.

    None if too few of them land on it.
    """
    target = np.asarray(leaf, np.float32)
    turned = np.rot90(np.asarray(donor, np.float32), int(rng.integers(4)))
    source, inside = turned[..., :3], ndimage.minimum_filter(turned[..., 3], 9) > 250
    lesions = (-_greenness(source) * 14 + 0.2).clip(0, 1) * inside
    foliage = ndimage.minimum_filter(ndimage.uniform_filter(_greenness(target), 5), 5) > 0.04
    alpha = ndimage.gaussian_filter(ndimage.maximum_filter(lesions, 3) * foliage, 1)
    if not 0.008 < alpha.mean() < 0.2:
        return None
    exposure = (target[foliage].mean() / source[inside].mean()) ** 0.7
    source = source * exposure * np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.05, 3))
    infected = target + alpha[..., None] * (source - target)
    return Image.fromarray(infected.clip(0, 255).astype(np.uint8)), _mask(alpha > 0.1)


def discolour(leaf: Image.Image, rng: Generator) -> tuple[Image.Image, Image.Image] | None:
    """Turn all or much of the foliage yellow or brown: the result, and where it changed."""
    hue, saturation, value = np.moveaxis(np.asarray(leaf.convert("HSV"), np.float32) / 255, 2, 0)
    hue *= 360
    alpha = ((hue - 40) / 15).clip(0, 1) * ((190 - hue) / 20).clip(0, 1)
    alpha *= ((saturation - 0.06) / 0.08).clip(0, 1)
    if rng.random() < 0.3:
        alpha *= (1 + 2 * smooth_noise(leaf.size, int(rng.integers(3, 8)), rng)[..., 0]).clip(0, 1)
    if alpha.mean() < 0.12:
        return None
    new_hue, new_saturation, gain = rng.uniform(*(_YELLOWED if rng.random() < 0.5 else _DEAD).T)
    channels = (
        (new_hue + rng.uniform(0, 0.3) * (hue - np.average(hue, weights=alpha))) / 360,
        saturation + rng.uniform(0.3, 1) * (new_saturation - np.average(saturation, weights=alpha)),
        value * gain,
    )
    tinted = (np.stack(channels, axis=2).clip(0, 1) * 255).astype(np.uint8)
    turned = Image.frombytes("HSV", leaf.size, tinted.tobytes()).convert("RGB")
    return Image.composite(turned, leaf, _mask(alpha)), _mask(alpha > 0.1)


def _mask(alpha: np.ndarray) -> Image.Image:
    return Image.fromarray((alpha * 255).astype(np.uint8))


def _greenness(pixels: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(pixels, 2, 0)
    greenness: np.ndarray = (green - np.maximum(red, 0.85 * blue)) / (green + 10)
    return greenness
