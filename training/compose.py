"""Put leaves into new scenes."""

from itertools import product

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageFilter

BICUBIC = Image.Resampling.BICUBIC


def smooth_noise(size: tuple[int, int], cells: int, rng: Generator) -> np.ndarray:
    """(height, width, 1) values that wander slowly around 0."""
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize(size, BICUBIC))[..., None]


def paper(side_px: int, rng: Generator) -> Image.Image:
    """A plain sheet, unevenly lit."""
    colour = rng.choice([255, 255, 225, 180, 10]) + rng.normal(0, 8, 3)
    light = np.exp(rng.choice([0, 0.1, 0.25]) * smooth_noise((side_px, side_px), 3, rng))
    return Image.fromarray((colour * light).clip(0, 255).astype(np.uint8))


def backdrop(scenery: Image.Image, rng: Generator) -> Image.Image:
    """Part of the scenery, often out of focus, or paper."""
    if rng.random() < 0.25:
        return paper(scenery.width, rng)
    side = scenery.width * rng.uniform(0.3, 0.9)
    left, top = rng.uniform(0, scenery.width - side, 2)
    part = scenery.resize(scenery.size, BICUBIC, (left, top, left + side, top + side))
    return part.filter(ImageFilter.GaussianBlur(int(rng.choice([0, 1, 2, 4]))))


def paste_leaves(
    canvas: Image.Image, cutouts: list[Image.Image], rng: Generator
) -> tuple[Image.Image, Image.Image]:
    """The scene and the leaves' mask. The last leaf is on top, largest and near the middle."""
    covered = Image.new("L", canvas.size)
    for position, cutout in enumerate(cutouts, 1):
        on_top = position == len(cutouts)
        leaf = ImageEnhance.Brightness(cutout.crop(cutout.getbbox())).enhance(
            rng.uniform(0.85, 1.4)
        )
        scale = canvas.width / max(leaf.size) * rng.uniform(0.55 if on_top else 0.35, 1.05)
        size = (round(leaf.width * scale * rng.uniform(0.75, 1)), round(leaf.height * scale))
        leaf = leaf.resize(size, BICUBIC).rotate(rng.uniform(0, 360), BICUBIC, expand=True)
        reach = 0.12 if on_top else 0.45
        x, y = canvas.width * (0.5 + rng.uniform(-reach, reach, 2)) - np.array(leaf.size) / 2
        canvas.paste(leaf, (round(x), round(y)), leaf)
        covered.paste(255, (round(x), round(y)), leaf)
    return canvas, covered


def side_by_side(
    leaf: Image.Image, neighbour: Image.Image, rng: Generator
) -> tuple[Image.Image, Image.Image]:
    """Both, squeezed into one square, and the mask of the first one's part."""
    width = round(leaf.width * rng.uniform(0.45, 0.65))
    scene, covered = Image.new("RGB", leaf.size), Image.new("L", leaf.size)
    scene.paste(leaf.resize((width, leaf.height), BICUBIC))
    scene.paste(neighbour.resize((leaf.width - width, leaf.height), BICUBIC), (width, 0))
    covered.paste(255, (0, 0, width, leaf.height))
    return scene, covered


def tile(pictures: list[Image.Image], rng: Generator) -> Image.Image:
    """Four pictures fade into each other around a point. The first gets the largest corner."""
    side = pictures[0].width
    across, down = (side * rng.uniform(0.5, 0.65, 2)).round().astype(int).tolist()
    overlap = side // 14
    scene = Image.new("RGB", (side, side))
    corners = product([(0, down), (down - overlap, side)], [(0, across), (across - overlap, side)])
    for picture, ((top, bottom), (left, right)) in zip(pictures, corners, strict=True):
        fade_x = (np.arange(right - left) / overlap).clip(left == 0, 1)
        fade_y = (np.arange(bottom - top) / overlap).clip(top == 0, 1)
        mask = Image.fromarray((255 * np.outer(fade_y, fade_x)).astype(np.uint8))
        scene.paste(picture.resize(mask.size, BICUBIC), (left, top), mask)
    return scene
