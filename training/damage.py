"""Spoil a photo by a known amount."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from training.compose import BICUBIC


def without_colour(photo: Image.Image, rng: Generator) -> Image.Image:
    """Grey, nearly grey, or toned as sepia is."""
    if rng.random() < 0.7:
        return ImageEnhance.Color(photo).enhance(rng.choice([0, 0, rng.uniform(0, 0.08)]))
    tone = 128 + rng.choice([1, 1, -1]) * rng.uniform(0, 1) * np.array([32, 0, -38])
    return ImageOps.colorize(photo.convert("L"), "black", "white", tuple(tone.astype(int).tolist()))


def degrade(photo: Image.Image, damage: float, rng: Generator) -> Image.Image:
    """Spoil a photo in one way. A damage of 0 changes little, and 1 leaves nothing to diagnose."""
    scale = photo.width / 224
    match rng.choice(["blur", "blur", "shake", "dark", "dark", "glare", "jpeg", "tiny", "noise"]):
        case "blur":
            return photo.filter(ImageFilter.GaussianBlur(scale * (0.4 + 7 * damage**2)))
        case "shake":
            narrow = photo.resize(
                (round(photo.width / (1 + 24 * damage**2)), photo.height), BICUBIC
            )
            wide = narrow.resize(photo.size, BICUBIC)
            return wide.rotate(90 * int(rng.integers(2)), expand=True)
        case "dark":
            return _exposed(photo, 0.025**damage * 0.9, rng.uniform(0, 2.5), rng)
        case "glare":
            return _exposed(photo, 1 + 7 * damage**2, 0, rng)
        case "jpeg":
            small = photo.resize((round(224 - 110 * damage**3),) * 2, BICUBIC)
            saved = io.BytesIO()
            small.save(saved, "JPEG", quality=round(55 * 0.03**damage))
            return Image.open(saved).resize(photo.size, BICUBIC)
        case "tiny":
            small = photo.resize((round(200 * 0.08**damage),) * 2, BICUBIC)
            return small.resize(photo.size, BICUBIC)
        case _:
            return _exposed(photo, 1, 3 + 90 * damage**2, rng)


def _exposed(photo: Image.Image, gain: float, noise: float, rng: Generator) -> Image.Image:
    pixels = np.asarray(photo, np.float32) * gain
    pixels += noise * rng.standard_normal(pixels.shape, np.float32)
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
