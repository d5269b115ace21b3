"""Open a JPEG (ITU-T T.81), giving Pillow only the segments that decide its pixels.

Pillow fails on broken metadata, takes any number of segments, and fills the rest of a picture
with grey when its data stops at a marker.
"""

import io
import math
import re
import struct
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from PIL.JpegImagePlugin import JpegImageFile

from leafcheck.errors import NotAnImageError, PhotoTooLargeError
from leafcheck.images import limits
from leafcheck.images.vips import vips

_START_OF_IMAGE, _END_OF_IMAGE = b"\xff\xd8", b"\xff\xd9"
_HUFFMAN_SEQUENTIAL, _PROGRESSIVE, _ARITHMETIC = (0xC0, 0xC1), 0xC2, (0xC9, 0xCA)
_FRAMES = (*_HUFFMAN_SEQUENTIAL, _PROGRESSIVE, *_ARITHMETIC)
_OTHER_FRAMES = (0xC3, 0xC5, 0xC6, 0xC7, 0xCB, 0xCD, 0xCE, 0xCF)  # lossless and hierarchical
_TABLES, _SCAN, _END = (0xC4, 0xCC, 0xDB, 0xDD), 0xDA, 0xD9
_NEEDED = (*_FRAMES, *_TABLES, _SCAN)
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
_MAX_HEADER_BYTES = 2**14  # without metadata
# Encoders write about ten. Each is a pass over the whole picture, however few bytes it has.
_MAX_SCANS = 100
_READ_AHEAD = bytes(8)  # libjpeg reads this far past the last block's code
# JPEG shrinks while decoding. Leaving half again as many pixels keeps the final resize faithful.
_HEADROOM = 1.5


class _Scan(NamedTuple):
    channels: bytes
    first: int
    last: int
    """The range of coefficients that it brings. Coefficient 0 is a block's mean."""
    missing_bits: int

    @staticmethod
    def of(header: bytes) -> "_Scan":
        return _Scan(header[1:-3:2], header[-3], header[-2], header[-1] & 0xF)


@dataclass
class _Parts:
    """The file up to its end marker, or as far as it goes."""

    kind: int = 0
    size: tuple[int, int] = (0, 0)
    samples: dict[int, int] = field(default_factory=dict)  # each channel's relative share
    kept: list[tuple[bytes | memoryview, _Scan | None]] = field(default_factory=list)
    scans: list[_Scan] = field(default_factory=list)
    metadata: dict[str, list[bytes]] = field(default_factory=dict)
    header_bytes: int = 0
    has_end: bool = False

    def add(self, segment: bytes) -> None:
        marker, content = segment[1], segment[4:]
        if marker in _OTHER_FRAMES or (marker in _FRAMES and content[0] != 8):
            raise NotAnImageError("is a lossless or 12-bit JPEG, which isn't supported")
        if marker in _FRAMES and not self.scans:
            height, width = struct.unpack_from(">HH", content, 1)
            self.kind, self.size = marker, (width, height)
            channels = struct.iter_unpack("BBx", content[6:])
            self.samples = {name: (both >> 4) * (both & 0xF) for name, both in channels}
        if marker in _NEEDED or _COLOUR_SPACES.match(segment):
            # JFIF's segment may go on to hold a thumbnail.
            kept = (
                segment if marker in _NEEDED else segment[:2] + b"\0\x10" + content[:14].ljust(14)
            )
            self.kept.append((kept, None))
            self.header_bytes += 0 if self.scans else len(kept)
        else:
            for name, prefix in _METADATA.items():
                if content.startswith(prefix):
                    self.metadata.setdefault(name, []).append(content[len(prefix) :])
        if marker == _SCAN:
            self.scans.append(_Scan.of(content))

    @property
    def streams(self) -> bool:
        """Otherwise, libjpeg holds every coefficient until the last scan."""
        return self.kind in _HUFFMAN_SEQUENTIAL and len(self.scans[0].channels) == len(self.samples)

    @property
    def is_surely_whole(self) -> bool:
        final = (scan for scan in self.scans if scan.last == 63 and not scan.missing_bits)
        return self.has_end and sum(len(scan.channels) for scan in final) >= len(self.samples)

    def check_pixels(self) -> None:
        limit = limits.MAX_SHRINKABLE_PIXELS if self.streams else limits.MAX_PIXELS
        limits.check_pixels(*self.size, limit)

    def joined(self, *, for_an_eighth: bool = False) -> bytes:
        """At an eighth, a full-size channel's pixel is a block's mean, so its detail is skipped."""
        full_size = max(self.samples.values())
        pieces = (
            piece
            for piece, scan in self.kept
            if not (
                for_an_eighth
                and scan
                and scan.first
                and self.samples[scan.channels[0]] == full_size
            )
        )
        # With no marker to stop at, libjpeg says so when it runs out of data before the last row.
        return b"".join([_START_OF_IMAGE, *pieces, _READ_AHEAD if self.streams else _END_OF_IMAGE])


def check_start(data: bytes) -> None:
    """Raises EOFError or IndexError while the header is still to come."""
    _split(data, header_only=True).check_pixels()


def open_jpeg(data: bytes, needed_px: int) -> limits.Opened:
    parts, least_px = _split(data), round(needed_px * _HEADROOM)
    parts.check_pixels()
    stream = parts.joined(
        for_an_eighth=parts.kind == _PROGRESSIVE and min(parts.size) >= 8 * least_px
    )
    image = JpegImageFile(io.BytesIO(stream))
    image.decodermaxblock = len(stream)
    image.draft(None, (least_px, least_px))
    for name, pieces in parts.metadata.items():
        image.info[name] = _whole_profile(pieces) if name == "icc_profile" else pieces[0]

    memory_bytes = len(data) + 4 * image.width * image.height
    if parts.streams:
        return limits.Opened(image, memory_bytes)
    shares = parts.samples.values()
    memory_bytes += 2 * math.prod(parts.size) * sum(shares) // max(shares)
    if memory_bytes > limits.MAX_DECODING_BYTES:
        raise limits.too_costly()
    return limits.Opened(
        image, memory_bytes, None if parts.is_surely_whole else partial(_check_scans, parts)
    )


def _split(data: bytes, *, header_only: bool = False) -> _Parts:
    parts, at = _Parts(), _next_marker(data, len(_START_OF_IMAGE))
    for _ in range(_MAX_SEGMENTS):
        if at == len(data) or data[at + 1] == _END:
            parts.has_end = at < len(data)
            return parts
        marker, end = data[at + 1], at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if end > len(data):
            raise EOFError
        parts.add(data[at:end])
        if len(parts.scans) > _MAX_SCANS or parts.header_bytes > _MAX_HEADER_BYTES:
            break
        if header_only and parts.scans:
            return parts
        at = _next_marker(data, end)
        if marker == _SCAN:
            # An interrupted copy often ends in zeros, which would decode as noise.
            stop = at if at < len(data) else len(data.rstrip(b"\0"))
            parts.kept.append((memoryview(data)[end:stop], parts.scans[-1]))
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


def _check_scans(parts: _Parts) -> None:
    """libjpeg only warns when one of several scans is cut short. libvips passes that on."""
    vips().Image.jpegload_buffer(parts.joined(), shrink=8, fail_on="warning").avg()
