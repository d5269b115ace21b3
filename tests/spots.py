"""Photos with one white spot. A colour model's symptom map is their brightness."""

import io

import numpy as np
from PIL import ExifTags, Image

SPOT = (0.36, 0.55, 0.48, 0.68)  # left, top, right and bottom, as fractions of the upright photo
# The upright size, and the EXIF orientation that it is stored under.
SHAPES = {
    "wide": ((600, 400), 1),
    "turned": ((400, 600), 6),
    "mirrored": ((600, 400), 2),
    "long": ((1400, 400), 1),
    "long and turned": ((400, 1400), 8),
    "large": ((1800, 2400), 6),
}
_STORING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    6: Image.Transpose.ROTATE_90,
    8: Image.Transpose.ROTATE_270,
}


def spotted(size, orientation):
    """Dark red, which a colour model gives to its first label. Noisy, so worth shrinking."""
    noise = np.random.default_rng(0).integers(0, 25, (*size[::-1], 3), np.uint8)
    picture = Image.fromarray(noise + np.array([150, 0, 0], np.uint8))
    picture.paste("white", np.round(np.multiply(SPOT, size * 2)).astype(int).tolist())
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    stored = picture if orientation == 1 else picture.transpose(_STORING[orientation])
    stored.save(file, "JPEG", quality=90, exif=exif)
    return file.getvalue()


def bounds(mask):
    """Of what is true, as fractions."""
    rows, columns = np.nonzero(mask)
    edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    return np.divide(edges, mask.shape[::-1] * 2)


def assert_marks_the_spot(pixels):
    """`pixels` is the whole marked photo, and nothing else."""
    red, green, blue = np.moveaxis(pixels[..., :3].astype(int), -1, 0)
    outline = bounds((red > 200) & (green < 90) & (blue > 150))
    np.testing.assert_allclose(outline, SPOT, atol=0.025)
    white = np.pad(green[2:-2, 2:-2] > 200, 2)  # a screenshot's edge may catch the page
    np.testing.assert_allclose(bounds(white), SPOT, atol=0.025)
