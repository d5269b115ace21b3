"""The container of HEIC and AVIF files (ISO/IEC 14496-12)."""

import struct

_MOST_BOXES = 1000


def check_whole(data: bytes) -> None:
    """A truncated file's thumbnail may well be intact."""
    start = 0
    for _ in range(_MOST_BOXES):
        if start + 16 > len(data):
            return
        size, kind, large_size = struct.unpack_from(">I4sQ", data, start)
        start += large_size if size == 1 else size or len(data) - start
        # Some phones append data of their own, which is no box.
        if start > len(data) and kind in (b"mdat", b"meta"):
            raise EOFError
