"""Open a JPEG (ITU-T T.81), mended where Pillow would get it wrong.

Pillow fails on broken metadata, so it is given only the segments that decide the pixels. It also
fills the rest of a picture with grey when the data stops at a marker, which here is an error.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from leafcheck.errors import NotAnImageError
from leafcheck.images import limits
from leafcheck.images.helper import Reserve

_START, _SCAN, _END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # restart markers are part of a scan
_FRAME = re.compile(rb"\xff[\xc0-\xc3\xc5-\xc7\xc9-\xcb\xcd-\xcf]")
_LOSSY_8_BIT_FRAME = re.compile(rb"\xff[\xc0-\xc2\xc9\xca]..\x08", re.DOTALL)
_BASELINE_FRAMES = (b"\xff\xc0", b"\xff\xc1")
# Of the application segments and comments, only those that say what the colours are.
_NEEDED = re.compile(
    rb"\xff(?:[\xc0-\xdf]|\xe0..JFIF\0.{9}|\xee..Adobe.{7}|\xe2..ICC_PROFILE\0..)", re.DOTALL
)
_METADATA = {"exif": b"Exif\0\0", "xmp": b"http://ns.adobe.com/xap/1.0/\0"}
_READ_AHEAD = bytes(8)  # libjpeg reads this far past the last block's code
_NOISE = bytes(range(255)) * 16  # with no marker in it


class _Segment(NamedTuple):
    content: bytes
    """With its marker and length."""
    end: int


def open_jpeg(data: bytes, needed_px: int, reserve: Reserve) -> Image.Image:
    segments, header = _segments(data), []
    while not (first_scan := next(segments)).content.startswith(_SCAN):
        header.append(first_scan.content)
    frame = next(filter(_FRAME.match, header))
    if not _LOSSY_8_BIT_FRAME.match(frame):
        raise NotAnImageError("is a lossless or 12-bit JPEG, which isn't supported")
    height, width, channels = struct.unpack_from(">HHB", frame, 5)
    head = b"".join([_START, *filter(_NEEDED.match, header), first_scan.content])

    if frame.startswith(_BASELINE_FRAMES) and first_scan.content[4] == channels:
        limits.check_pixels(width, height, limits.MAX_SHRINKABLE_PIXELS)
        scan = memoryview(data)[first_scan.end : _end_of_last(first_scan, data)]
        # With no marker to stop at, libjpeg says so when it runs out of data before the last row.
        image = _drafted(head, scan, _READ_AHEAD, needed_px)
        reserve(4 * image.width * image.height)
    else:
        limits.check_pixels(width, height)
        headers = [first_scan, *(one for one in segments if one.content.startswith(_SCAN))]
        end = _end_of_last(headers[-1], data)
        ending_in = partial(_drafted, head, memoryview(data)[first_scan.end : end])
        image = ending_in(_END, needed_px)
        # libjpeg holds every coefficient until the last scan.
        reserve((2 * channels + 2) * width * height + 4 * image.width * image.height)
        signs_of_a_whole_file = data.startswith(_END, end), _finished_channels(headers) >= channels
        if not any(signs_of_a_whole_file) or (
            not all(signs_of_a_whole_file) and _reads_on(ending_in, min(width, height))
        ):
            raise EOFError

    for name, prefix in _METADATA.items():
        if found := next((one for one in header if one.startswith(prefix, 4)), None):
            image.info[name] = found[4 + len(prefix) :]
    return image


def _segments(data: bytes) -> Iterator[_Segment]:
    at = len(_START)
    while (marker := _MARKER.search(data, at)) and marker[0] != _END:
        at = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        yield _Segment(data[marker.start() : at], at)


def _end_of_last(scan: _Segment, data: bytes) -> int:
    if data.endswith(_END):  # as most do; a search would add a tenth to the time
        return len(data) - len(_END)
    marker = _MARKER.search(data, scan.end)
    # An interrupted copy often ends in zeros, which would decode as noise.
    return marker.start() if marker else len(data.rstrip(b"\0"))


def _finished_channels(scans: list[_Segment]) -> int:
    """How many have had a scan that brings the last bit of their last coefficient."""
    return sum(scan[4] for scan, _ in scans if scan[-2] == 63 and not scan[-1] & 0xF)


def _reads_on(ending_in: Callable[[bytes, int], Image.Image], short_side_px: int) -> bool:
    """Whether the picture depends on what follows its data, as it does if that was cut short."""
    half_px = max(1, short_side_px // 2)
    plain, noisy = (hash(ending_in(tail, half_px).tobytes()) for tail in (_END, _NOISE + _END))
    return plain != noisy


def _drafted(head: bytes, scans: memoryview, ending: bytes, needed_px: int) -> Image.Image:
    """It shrinks as it is decoded, by as much as leaves `needed_px` on its short side."""
    image = JpegImageFile(io.BytesIO(b"".join([head, scans, ending])))
    image.draft(None, (needed_px, needed_px))
    return image
