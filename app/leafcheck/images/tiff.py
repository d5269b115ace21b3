"""Open a TIFF, unless it holds something other than a picture."""

import io

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from leafcheck.errors import NotAnImageError
from leafcheck.images import limits
from leafcheck.images.helper import Reserve

_GREY, _SENSOR_DATA = (0, 1), (32803, 34892)  # photometric interpretations
_LARGEST_USUAL_TILE_PIXELS = 2048 * 2048


def open_tiff(data: bytes, _needed_px: int, reserve: Reserve) -> Image.Image:
    tags = _first_tags(data)
    colours = tags.get(Tag.PhotometricInterpretation)
    # Most raw files start with a small preview, and keep the sensor's data further in.
    is_preview = tags.get(Tag.NewSubfileType) == 1 and Tag.SubIFDs in tags
    if is_preview or Tag.DNGVersion in tags or colours in _SENSOR_DATA or data[8:10] == b"CR":
        raise NotAnImageError("is a camera's raw file, which isn't supported; export it as a JPEG")
    if colours in _GREY and (bands := tags.get(Tag.SamplesPerPixel, 1)) > 2:
        raise NotAnImageError(f"has {bands} bands, which isn't supported; export it as RGB")
    try:
        image = TiffImageFile(io.BytesIO(data))
    except SyntaxError as error:
        if Tag.StripOffsets not in tags and Tag.TileOffsets not in tags:
            raise  # the directory itself is cut short
        raise NotAnImageError(
            "is a kind of TIFF that isn't supported; export it as 8-bit or 16-bit RGB"
        ) from error

    limits.check_pixels(*image.size)
    # A whole tile is decoded, however little of it the picture covers.
    pixels = image.width * image.height
    tile_pixels = int(tags.get(Tag.TileWidth, 0)) * int(tags.get(Tag.TileLength, 0))
    if tile_pixels > max(2 * pixels, _LARGEST_USUAL_TILE_PIXELS):
        raise limits.too_costly()
    reserve(12 * max(pixels, tile_pixels))
    return image


def _first_tags(data: bytes) -> ImageFileDirectory_v2:
    is_big_tiff, file = b"+" in data[:4], io.BytesIO(data)
    tags = ImageFileDirectory_v2(file.read(16 if is_big_tiff else 8))
    file.seek(tags.next)
    tags.load(file)
    return tags
