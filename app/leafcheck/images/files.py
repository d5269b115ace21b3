"""Find and read photos on disk."""

import os
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted, ns

from leafcheck.errors import InputError, PhotoError
from leafcheck.images.limits import MAX_PHOTO_BYTES

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif"}
    | {".heic", ".heif", ".hif", ".tif", ".tiff", ".bmp", ".gif"}
)


def find_photos(folder: Path) -> Iterator[Path]:
    """Photos at any depth, in natural order, without hidden files or macOS's leftovers."""
    visited = set()
    for parent, subfolders, names in os.walk(folder, onerror=_unreadable, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = _visible(subfolders)
        paths = (Path(parent, name) for name in _visible(names))
        yield from (path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES)


def read_photo(path: Path) -> bytes:
    """The file, or just enough of it to show that it is over the limit."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_PHOTO_BYTES + 1)
    except OSError as error:
        raise PhotoError(f"can't be read ({error.strerror})") from error


def _visible(names: list[str]) -> list[str]:
    shown = (name for name in names if not name.startswith((".", "__MACOSX")))
    return natsorted(shown, alg=ns.IGNORECASE | ns.PATH)


def _unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename} can't be read ({error.strerror}).")
