"""Open a JPEG (ITU-T T.81), giving Pillow only the segments that decide its pixels.

Pillow fails on broken metadata, takes any number of segments, and fills the rest of a picture
with grey when its data stops at a marker.
"""

import io
import re
import struct
from dataclasses import dataclass, field
from functools import partial

from PIL.JpegImagePlugin import JpegImageFile

from app.errors import NotAnImageError, PhotoTooLargeError
from app.images import limits
from app.images.vips import vips

_START_OF_IMAGE, _END_OF_IMAGE = b"\xff\xd8", b"\xff\xd9"
_HUFFMAN_SEQUENTIAL, _PROGRESSIVE, _ARITHMETIC = (0xC0, 0xC1), (0xC2, 0xCA), (0xC9,)
_FRAMES = _HUFFMAN_SEQUENTIAL + _PROGRESSIVE + _ARITHMETIC
_OTHER_FRAMES = (0xC3, 0xC5, 0xC6, 0xC7, 0xCB, 0xCD, 0xCE, 0xCF)  # lossless and hierarchical
_TABLES, _SCAN, _END = (0xC4, 0xCC, 0xDB, 0xDD), 0xDA, 0xD9
# These two say which colour space the samples are in.
_COLOUR_SPACES = re.compile(rb"\xff\xe0..JFIF\0.{9}|\xff\xee..Adobe.{7}", re.DOTALL)
_METADATA = {
    "exif": b"Exif\0\0",
    "xmp": b"http://ns.adobe.com/xap/1.0/\0",
    "icc_profile": b"ICC_PROFILE\0",
}

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # restart markers are part of a scan
_SEARCH_BYTES = 2**17  # a search holds the GIL
_MAX_SEGMENTS = 4096
_MAX_TABLE_BYTES = 2**14
# Encoders write about ten. Each is a pass over the whole picture, however few bytes it has.
_MAX_SCANS = 100
_READ_AHEAD = bytes(8)  # libjpeg reads this far past the last block's code
# JPEG shrinks while decoding. Leaving half again as many pixels keeps the final resize faithful.
_HEADROOM = 1.5


@dataclass
class _Parts:
    """The file up to its end marker, or as far as it goes."""

    frame: bytes = b""
    kept: list[bytes | memoryview] = field(default_factory=list)
    scans: list[bytes] = field(default_factory=list)
    metadata: dict[str, list[bytes]] = field(default_factory=dict)
    table_bytes: int = 0
    has_end: bool = False

    def add(self, segment: bytes) -> None:
        marker, content = segment[1], segment[4:]
        if marker in _OTHER_FRAMES or (marker in _FRAMES and content[0] != 8):
            raise NotAnImageError("is a lossless or 12-bit JPEG, which isn't supported")
        if marker in (*_FRAMES, *_TABLES, _SCAN) or _COLOUR_SPACES.match(segment):
            kept = segment if marker < 0xE0 else segment[:2] + b"\0\x10" + content[:14].ljust(14)
            self.kept.append(kept)
            self.table_bytes += 0 if self.scans else len(kept)
        if marker in _FRAMES and not self.scans:
            self.frame = segment
        if marker == _SCAN:
            self.scans.append(content)
        for name, prefix in _METADATA.items():
            if content.startswith(prefix):
                self.metadata.setdefault(name, []).append(content[len(prefix) :])

    @property
    def channels(self) -> int:
        return self.frame[9]

    @property
    def streams(self) -> bool:
        """Otherwise, libjpeg holds every coefficient until the last scan."""
        return self.frame[1] in _HUFFMAN_SEQUENTIAL and self.scans[0][0] == self.channels

    @property
    def has_every_scan(self) -> bool:
        """The last of a channel's scans brings the last bit of its last coefficient."""
        last = [scan for scan in self.scans if scan[-2] == 63 and scan[-1] & 0xF == 0]
        return sum(scan[0] for scan in last) >= self.channels


def check_start(data: bytes) -> None:
    """Raises EOFError or IndexError while the header is still to come."""
    _check_pixels(_split(data, header_only=True))


def open_jpeg(data: bytes, needed_px: int) -> limits.Opened:
    parts = _split(data)
    _check_pixels(parts)
    # With no marker to stop at, libjpeg says so when it runs out of data before the last row.
    ending = _READ_AHEAD if parts.streams else _END_OF_IMAGE
    stream = b"".join([_START_OF_IMAGE, *parts.kept, ending])
    image = JpegImageFile(io.BytesIO(stream))
    image.decodermaxblock = len(stream)
    for name, pieces in parts.metadata.items():
        image.info[name] = _whole_profile(pieces) if name == "icc_profile" else pieces[0]

    held_bytes = len(stream) + (0 if parts.streams else _coefficient_bytes(image))
    image.draft(None, (round(needed_px * _HEADROOM),) * 2)
    memory_bytes = held_bytes + 4 * image.width * image.height
    if memory_bytes > limits.MAX_DECODING_BYTES:
        raise limits.too_costly()
    is_in_doubt = not (parts.streams or (parts.has_end and parts.has_every_scan))
    return limits.Opened(
        image, memory_bytes, partial(_check_scans, stream) if is_in_doubt else None
    )


def _split(data: bytes, *, header_only: bool = False) -> _Parts:
    parts, at = _Parts(), _next_marker(data, len(_START_OF_IMAGE))
    for _ in range(_MAX_SEGMENTS):
        if at == len(data) or data[at + 1] == _END:
            parts.has_end = at < len(data)
            return parts
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if end > len(data):
            raise EOFError
        marker = data[at + 1]
        parts.add(data[at:end])
        if len(parts.scans) > _MAX_SCANS or parts.table_bytes > _MAX_TABLE_BYTES:
            break
        if header_only and parts.scans:
            return parts
        at = _next_marker(data, end)
        if marker == _SCAN:
            # An interrupted copy often ends in zeros, which would decode as noise.
            coded = memoryview(data)[end:at] if at < len(data) else data[end:].rstrip(b"\0")
            parts.kept.append(coded)
            if parts.streams:
                return parts
    raise PhotoTooLargeError("has far more JPEG scans or segments than any photo needs")


def _next_marker(data: bytes, start: int) -> int:
    for at in range(start, len(data), _SEARCH_BYTES):
        if found := _MARKER.search(data, at, at + _SEARCH_BYTES + 1):
            return found.start()
    return len(data)


def _whole_profile(pieces: list[bytes]) -> bytes:
    """Each piece starts with its number, and how many there are."""
    is_whole = int.from_bytes(pieces[0][1:2]) == len(pieces)
    return b"".join(piece[2:] for piece in sorted(pieces)) if is_whole else b""


def _check_pixels(parts: _Parts) -> None:
    height, width = struct.unpack_from(">HH", parts.frame, 5)
    limit = limits.MAX_SHRINKABLE_PIXELS if parts.streams else limits.MAX_PIXELS
    limits.check_pixels(width, height, limit)


def _coefficient_bytes(image: JpegImageFile) -> int:
    samples = [across * down for _, across, down, _ in image.layer]
    return 2 * image.width * image.height * sum(samples) // max(samples)


def _check_scans(stream: bytes) -> None:
    """libjpeg only warns when one of several scans is cut short. libvips passes that on."""
    vips().Image.jpegload_buffer(stream, shrink=8, fail_on="warning").avg()
