"""Open a TIFF, unless it holds something other than a picture."""

import io

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from leafcheck.errors import NotAnImageError
from leafcheck.images import limits

_GREY, _SENSOR_DATA = (0, 1), (32803, 34892)  # photometric interpretations
_LARGEST_USUAL_TILE_PIXELS = 2048 * 2048


def open_tiff(data: bytes, _needed_px: int) -> limits.Opened:
    image = _Picture(io.BytesIO(data))
    if data[8:10] == b"CR":
        raise _raw_file()
    limits.check_pixels(*image.size)
    tags, pixels = image.tag_v2, image.width * image.height
    # A whole tile is decoded, however little of it the picture covers.
    tile_pixels = int(tags.get(Tag.TileWidth, 0)) * int(tags.get(Tag.TileLength, 0))
    if tile_pixels > max(2 * pixels, _LARGEST_USUAL_TILE_PIXELS):
        raise limits.too_costly()
    return limits.Opened(image, 12 * max(pixels, tile_pixels))


class _Picture(TiffImageFile):
    def _setup(self) -> None:
        tags = self.tag_v2
        colours = tags.get(Tag.PhotometricInterpretation)
        # Most raw files start with a small preview, and keep the sensor's data further in.
        is_preview = tags.get(Tag.NewSubfileType) == 1 and Tag.SubIFDs in tags
        if is_preview or Tag.DNGVersion in tags or colours in _SENSOR_DATA:
            raise _raw_file()
        if colours in _GREY and (bands := tags.get(Tag.SamplesPerPixel, 1)) > 2:
            raise NotAnImageError(f"has {bands} bands, which isn't supported; export it as RGB")
        try:
            super()._setup()
        except (SyntaxError, KeyError) as error:
            if Tag.StripOffsets not in tags and Tag.TileOffsets not in tags:
                raise  # the directory itself is cut short
            raise NotAnImageError(
                "is a kind of TIFF that isn't supported; export it as 8-bit or 16-bit RGB"
            ) from error


def _raw_file() -> NotAnImageError:
    return NotAnImageError("is a camera's raw file, which isn't supported; export it as a JPEG")
