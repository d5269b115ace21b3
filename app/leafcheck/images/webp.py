"""Open a WebP. Pillow holds four full-size copies of one, so libvips shrinks a large one."""

import io
from typing import Any

from PIL import Image, ImageFile
from PIL.WebPImagePlugin import WebPImageFile, _get_size

from leafcheck.images import limits
from leafcheck.images.vips import vips

_LARGE_PIXELS = 2_000_000  # below this, Pillow is the faster
_METADATA = {"exif": "exif-data", "xmp": "xmp-data", "icc_profile": "icc-profile-data"}


def open_webp(data: bytes, needed_px: int) -> limits.Opened:
    # Asked for the size, either library would set aside a full-size picture.
    width, height = _get_size(data) or (0, 0)
    limits.check_pixels(width, height)
    pixels = width * height
    if pixels < _LARGE_PIXELS:
        return limits.Opened(WebPImageFile(io.BytesIO(data)), 16 * pixels)
    scale = min(1, 2 * needed_px / min(width, height))
    shrunk = _Shrunk(vips().Image.webpload_buffer(data, scale=scale, access="sequential"))
    # Lossless and transparent pictures are decoded in full before they shrink.
    return limits.Opened(shrunk, 5 * pixels + 16 * shrunk.width * shrunk.height)


class _Shrunk(ImageFile.ImageFile):
    format = "WEBP"

    def __init__(self, source: Any) -> None:
        self._source = source
        super().__init__(io.BytesIO())

    def _open(self) -> None:
        source = self._source
        self._mode, self._size = "RGBA"[: source.bands], (source.width, source.height)
        self.info = {
            name: source.get(own) for name, own in _METADATA.items() if source.get_typeof(own)
        }

    def load(self) -> Any:
        if self._source is not None:
            pixels, self._source = self._source.write_to_memory(), None
            self.im = Image.frombytes(self.mode, self.size, pixels).im
        return Image.Image.load(self)
