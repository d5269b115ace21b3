"""Read which photo has which label, from folder names or a table."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from app.errors import InputError
from app.images import find_photos
from app.model.classes import Classes

LAB_SOURCE = "plantvillage"  # every other source of photos is "field"

# Nobody looked at these photos: their labels are the model's own answers.
_UNCHECKED_ORIGINS = ("model", "accepted")
_CHECKED_ORIGINS = ("confirmed", "corrected")
_COLUMNS = ("path", "label", "origin", "source", "group")


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    label: int  # a position in Classes.labels
    source: str = ""  # figures are also given for each source
    group: str = ""  # photos of one leaf, which cross-validation keeps together


def read_labels(location: Path, classes: Classes) -> tuple[list[LabelledPhoto], int]:
    """The photos, and the number of rows skipped because nobody checked their label."""
    if location.is_dir():
        photos, unchecked = (
            [_from_folders(path, location, classes) for path in find_photos(location)],
            0,
        )
    else:
        photos, unchecked = _from_table(location, classes)
    if not photos:
        why = f" All {unchecked} rows have origin model or accepted; confirm or correct some."
        raise InputError(f"No labelled photos were found in {location}.{why if unchecked else ''}")
    return photos, unchecked


def _from_folders(path: Path, root: Path, classes: Classes) -> LabelledPhoto:
    """The nearest folder named for a label gives it; the folders above that name the source."""
    folders = (root.resolve().name, *path.relative_to(root).parent.parts)
    for depth in reversed(range(len(folders))):
        # A label may also span two folders, as in Tomato/Late blight.
        for start in (depth, max(0, depth - 1)):
            if classes.find(name := " ".join(folders[start : depth + 1])):
                return LabelledPhoto(path, classes.label_index(name), "/".join(folders[1:start]))
    return LabelledPhoto(
        path, _label(folders[-1], f"{path} is not in a folder named for a label", classes)
    )


def _label(text: str, where: str, classes: Classes) -> int:
    try:
        return classes.label_index(text)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error


def _from_table(table: Path, classes: Classes) -> tuple[list[LabelledPhoto], int]:
    photos: dict[Path, LabelledPhoto] = {}
    unchecked = 0
    for line, row in _rows(table):
        where, origin = f"{table}, line {line}", row["origin"].lower()
        if origin in _UNCHECKED_ORIGINS:
            unchecked += 1
            continue
        if origin and origin not in _CHECKED_ORIGINS:
            known = ", ".join(_UNCHECKED_ORIGINS + _CHECKED_ORIGINS)
            raise InputError(f"{where}: the origin {origin!r} is not one of {known}.")
        if not row["label"]:
            raise InputError(f"{where}: the label is empty.")
        label, path = (
            _label(row["label"], where, classes),
            _existing(table.parent, row["path"], where),
        )
        photo = LabelledPhoto(path, label, row["source"], row["group"])
        if photos.setdefault(path.resolve(), photo).label != label:
            raise InputError(f"{where}: {row['path']} has a different label on an earlier line.")
    return list(photos.values()), unchecked


def _existing(folder: Path, written: str, where: str) -> Path:
    # The table may come from Windows, or from macOS, which decomposes accents.
    slashed = written.replace("\\", "/")
    for name in (
        written,
        unicodedata.normalize("NFC", slashed),
        unicodedata.normalize("NFD", slashed),
    ):
        with suppress(OSError):
            if (folder / name).is_file():
                return folder / name
    raise InputError(f"{where}: there is no file {written!r}. Paths are relative to the table.")


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        lines = list(io.StringIO(table.read_text(encoding="utf-8-sig")))
        start, delimiter, header = _find_header(lines, table)
        reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            line, stripped = start + 1 + reader.line_num, [cell.strip() for cell in cells]
            if any(stripped[len(header) :]):
                raise InputError(
                    f"{table}, line {line}: there are more cells than columns. Put quotes around a "
                    f"label or path that contains {delimiter!r}."
                )
            if any(stripped):
                yield line, dict.fromkeys(_COLUMNS, "") | dict(zip(header, stripped, strict=False))
    except UnicodeDecodeError as error:
        raise InputError(f'{table} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except (OSError, csv.Error) as error:
        raise InputError(f"{table} can't be read: {error}.") from error


def _find_header(lines: list[str], table: Path) -> tuple[int, str, list[str]]:
    """Spreadsheets differ in their delimiter, and people put titles above the header."""
    for index, line in enumerate(lines):
        for delimiter in "\t,;|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if {"path", "label"} <= set(header):
                if repeated := [name for name in _COLUMNS if header.count(name) > 1]:
                    raise InputError(f"{table} has two columns named {repeated[0]}.")
                return index, delimiter, header
    raise InputError(f"{table} has no header row with the columns path and label.")
