"""Pictures that no camera took: blank frames, noise, screenshots and diagrams."""

import string

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from training.compose import smooth_noise

_SIZE = (400, 400)


def non_leaf(rng: Generator) -> Image.Image:
    kind = rng.choice(["blank", "noise", "texture", "page", "page", "diagram", "diagram"])
    if kind in ("page", "diagram"):
        paper = (255, 255, 255) if rng.random() < 0.6 else _colour(rng)
        picture = Image.new("RGB", _SIZE, paper)
        _draw_shapes(
            ImageDraw.Draw(picture), int(rng.integers(1, 5 if kind == "page" else 16)), rng
        )
        _draw_text(ImageDraw.Draw(picture), 0.85 if kind == "page" else 0.1, rng)
        return picture
    pixels = np.full((*_SIZE, 3), _colour(rng), np.float32)
    if kind == "noise":
        pixels += rng.normal(0, rng.uniform(10, 120), (*_SIZE, rng.choice([1, 3])))
    if kind == "texture":
        pixels += smooth_noise(_SIZE, int(2 ** rng.uniform(1, 7.5)), rng) * rng.uniform(5, 50, 3)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _colour(rng: Generator) -> tuple[int, ...]:
    # Greens are common here, so that green alone never means a leaf.
    limits = [110, 220, 100] if rng.random() < 0.4 else [256, 256, 256]
    return tuple(rng.integers(0, limits).tolist())


def _draw_shapes(pen: ImageDraw.ImageDraw, count: int, rng: Generator) -> None:
    for _ in range(count):
        box = np.sort(rng.integers(0, _SIZE[0], (2, 2)), axis=0).ravel().tolist()
        shape = rng.integers(3)
        if shape == 0:
            pen.line(rng.integers(0, _SIZE[0], 10).tolist(), _colour(rng), int(rng.integers(1, 5)))
        else:
            fill = _colour(rng) if rng.random() < 0.6 else None
            (pen.rectangle if shape == 1 else pen.ellipse)(box, fill, _colour(rng), 2)


def _draw_text(pen: ImageDraw.ImageDraw, share_of_lines: float, rng: Generator) -> None:
    font_px, ink = int(rng.integers(8, 30)), _colour(rng) if rng.random() < 0.4 else (0, 0, 0)
    letters = list(string.ascii_lowercase + "      AT019.,")
    for top in range(4, _SIZE[1], font_px + 5):
        if rng.random() < share_of_lines:
            line = "".join(rng.choice(letters, rng.integers(5, 70)))
            pen.text((int(rng.integers(5, 40)), top), line, ink, font_size=font_px)
