"""How large a photo may be. docs/api.md states these."""

from leafcheck.errors import PhotoTooLargeError

MB = 2**20
MAX_PHOTO_BYTES = 64 * MB
MAX_PIXELS = 65_000_000  # a "64 MP" phone makes 9280 × 6944
MAX_SHRINKABLE_PIXELS = 205_000_000  # a "200 MP" phone makes 16384 × 12288
MAX_WEBP_PIXELS = 25_000_000  # as many as fit in MAX_DECODING_BYTES
# Pillow keeps a pointer for each row, so a sliver of an image can cost more than its pixels.
MAX_SIDE_PX = 65_535
MAX_DECODING_BYTES = 448 * MB


def check_byte_count(count: int) -> None:
    if count > MAX_PHOTO_BYTES:
        raise PhotoTooLargeError(f"is over the limit of {MAX_PHOTO_BYTES // MB} MB a photo")


def check_pixels(width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width * height > limit or max(width, height) > MAX_SIDE_PX:
        raise PhotoTooLargeError(
            f"is {width} × {height} pixels; the limit for this kind of file is "
            f"{limit // 10**6} MP, and {MAX_SIDE_PX} pixels a side"
        )


def too_costly() -> PhotoTooLargeError:
    return PhotoTooLargeError("takes too much memory or time to decode; save it as a JPEG")
