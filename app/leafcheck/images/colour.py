"""Bring any pixel format and colour space to opaque sRGB."""

import io
import re
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from leafcheck.errors import NotAnImageError

# Linear light to linear sRGB, by the primaries' number in ITU-T H.273: BT.2020 and Display P3.
_TO_SRGB = {
    9: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    12: ((1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0983)),
}
_GAMMA = 2.2
_HEADER_BYTES = 65_536
_MAX_PROFILE_BYTES = 4 * 2**20  # a printer's, the largest kind, has about three


def is_flat(image: Image.Image) -> bool:
    return image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data


def flattened(image: Image.Image) -> Image.Image:
    """As 8-bit L or RGB, with white where it was transparent."""
    if image.mode in ("I", "F"):
        raise NotAnImageError("has 32-bit or signed samples; save it with 8 or 16 bits a channel")
    if image.mode.startswith("I;16"):
        samples = np.asarray(image)
        hidden = samples == image.info.get("transparency", -1)
        return Image.fromarray(np.where(hidden, 255, samples >> 8).astype(np.uint8))
    if image.has_transparency_data:
        layer, white = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        white.paste(layer, mask=layer)
        return white
    return image.convert("RGB")


def in_srgb(image: Image.Image, source: Image.Image, data: bytes) -> Image.Image:
    """Convert `image`, a small copy of `source`, by the colour space that the file declares."""
    profile = source.info.get("icc_profile")
    if isinstance(profile, bytes) and 0 < len(profile) <= _MAX_PROFILE_BYTES:
        transform = _profile_transform(profile, image.mode)
        return transform.apply(image) if transform else image.convert("RGB")
    image = image.convert("RGB")
    if source.format in ("AVIF", "HEIF"):
        declared = re.search(rb"colrnclx\0(.)", data[:_HEADER_BYTES], re.DOTALL)
        if declared and (matrix := _TO_SRGB.get(ord(declared[1]))):
            linear = (np.asarray(image, np.float32) / 255) ** _GAMMA
            mixed = (linear @ np.array(matrix, np.float32).T).clip(0, 1)
            return Image.fromarray((mixed ** (1 / _GAMMA) * 255).round().astype(np.uint8))
    return image


@lru_cache(maxsize=4)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        # Little CMS's one-pixel cache isn't safe to share between threads.
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,
        )
    except ImageCms.PyCMSError:
        return None  # as browsers do, ignore a profile that is broken or meant for another mode
