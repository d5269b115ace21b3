"""Find and read photos on disk."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from natsort import natsorted, ns

from leafcheck.errors import InputError, PhotoError
from leafcheck.images.limits import MAX_PHOTO_BYTES

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif"}
    | {".heic", ".heif", ".hif", ".tif", ".tiff", ".bmp", ".gif"}
)
RAW_SUFFIXES = frozenset(
    {".dng", ".raw", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf"}
    | {".orf", ".rw2", ".rwl", ".pef", ".srw", ".x3f", ".3fr", ".iiq", ".mrw", ".gpr"}
)
# Thumbnails, recycle bins and snapshots, all of which hold copies of the user's photos.
_SYSTEM_FOLDERS = frozenset(
    {"@eadir", "#recycle", "#snapshot", "@sharebin"}  # Synology and Asustor
    | {"@recycle", "@recently-snapshot", "@__thumb", "@transcode"}  # QNAP
    | {"$recycle.bin", "recycler", "system volume information", "~snapshot"}
    | {"__macosx", "network trash folder", "lost+found"}
)


def is_hidden(name: str) -> bool:
    """Whether a file or folder is the system's own, and no part of what a person put there."""
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def find_photos(folder: Path, note: Callable[[str], None] = lambda _: None) -> Iterator[Path]:
    """Photos at any depth, in natural order. `note` is told of each folder's raw files."""
    visited = set()
    for parent, subfolders, names in os.walk(folder, onerror=_unreadable, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = _visible(subfolders)
        paths = [Path(parent, name) for name in _visible(names)]
        if raw := ", ".join(path.name for path in paths if path.suffix.lower() in RAW_SUFFIXES):
            note(f"Left out raw camera files in {Path(parent)}: {raw}. Export them as JPEG.")
        yield from (path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES)


def read_photo(path: Path) -> bytes:
    """The file, or just enough of it to show that it is over the limit."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_PHOTO_BYTES + 1)
    except OSError as error:
        raise PhotoError(f"can't be read ({error.strerror})") from error


def _visible(names: list[str]) -> list[str]:
    return natsorted((name for name in names if not is_hidden(name)), alg=ns.IGNORECASE | ns.PATH)


def _unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename} can't be read ({error.strerror}).")
