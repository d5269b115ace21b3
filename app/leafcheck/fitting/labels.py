"""Read which photo has which label, from folder names or a table."""

import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from leafcheck.errors import InputError, PhotoError
from leafcheck.fitting.table import (
    UNCHECKED_ORIGINS,
    Columns,
    NoHeaderError,
    Place,
    Row,
    Table,
    read_table,
)
from leafcheck.fitting.vocabulary import Vocabulary
from leafcheck.images import find_photos, read_photo
from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import SEPARATOR, ClassInfo, letters

LAB_SOURCE = "plantvillage"  # every other source of photos is "field"
_UNCHECKED = f"{', '.join(UNCHECKED_ORIGINS[:-1])} or {UNCHECKED_ORIGINS[-1]}"
_SPLIT_FOLDERS = ("train", "training", "val", "valid", "validation", "test", "calibration")


class BadLabelsError(InputError):
    """Each argument is one fault, so that all can be mended at once."""

    def __str__(self) -> str:
        return "\n".join(self.args)


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    label: int  # a position in Classes.labels; a class that isn't served counts as its kind
    shows: ClassInfo
    source: str = ""  # figures are also given for each source
    group: str = ""  # photos of one leaf, which cross-validation keeps together


@dataclass(frozen=True)
class Reading:
    """How to read labels."""

    columns: Columns | None = None
    plant: str = ""  # of labels that name none
    takes_new_labels: bool = False
    note: Callable[[str], None] = lambda _: None


def read_labels(
    location: Path, classes: Classes, reading: Reading | None = None
) -> tuple[list[LabelledPhoto], int]:
    """The photos, and the number of rows skipped because nobody gave or checked their label."""
    reading = reading or Reading()
    vocabulary = Vocabulary(classes, reading.plant, grows=reading.takes_new_labels)
    if location.is_dir():
        if not (photos := _from_folders(location, vocabulary, reading.note)):
            raise InputError(f"No labelled photos were found in {location}.")
        return photos, 0

    try:
        table = read_table(location.read_bytes(), str(location), reading.columns)
    except NoHeaderError as error:
        raise InputError(f"{error} Name yours with --path-column and --label-column.") from error
    except OSError as error:
        raise InputError(f"{location} can't be read ({error.strerror}).") from error
    for text in table.notes:
        reading.note(text)
    photos = _from_table(table, location, vocabulary)
    unchecked = sum(not row.checked for row in table.rows)
    if not photos:
        raise InputError(f"No labelled photos were found in {location}.{_why_empty(table)}")
    if table.unlabelled:
        reading.note(f"Skipped {_rows(len(table.unlabelled))} with no label.")
    if unchecked:
        reading.note(f"Skipped {_rows(unchecked)} with origin {_UNCHECKED}, which nobody checked.")
    return photos, unchecked + len(table.unlabelled)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count} rows"


def _why_empty(table: Table) -> str:
    if table.rows:
        return f" All {len(table.rows)} rows have origin {_UNCHECKED}; confirm or correct some."
    if "classname" in table.header:
        return (
            " Fill in the label column or, if you checked and corrected className, pass "
            "--label-column className."
        )
    return ""


def _from_folders(
    root: Path, vocabulary: Vocabulary, note: Callable[[str], None]
) -> list[LabelledPhoto]:
    paths = list(find_photos(root, note))
    first_photos = {path.parent: path for path in reversed(paths)}
    names = {at: (root.resolve().name, *at.relative_to(root).parts) for at in first_photos}
    found: dict[Path, tuple[ClassInfo, int]] = {}
    # The second round knows the new plants, so that Olive/healthy is read as Olive/Leaf mite was.
    for _ in range(2):
        faults = []
        for folder, example in reversed(first_photos.items()):
            try:
                found[folder] = _folder_label(names[folder], vocabulary)
            except InputError as error:
                faults.append(f"{example} is not in a folder named for a label: {error}")
    if faults and vocabulary.grows and not vocabulary.plant:
        faults.append("If these folders are the problems of one plant, name it with --plant.")
    if faults:
        raise BadLabelsError(*faults)
    return [
        LabelledPhoto(
            path, vocabulary.classes.index_of(info), info, "/".join(names[path.parent][1:start])
        )
        for path in paths
        for info, start in [found[path.parent]]
    ]


def _folder_label(names: tuple[str, ...], vocabulary: Vocabulary) -> tuple[ClassInfo, int]:
    """The nearest folder named for a label gives it. Also the depth at which the label starts."""
    last, plants = len(names) - 1, set(map(letters, vocabulary.plants))
    for depth, name in reversed(list(enumerate(names))):
        # A label may span two folders, as in Tomato/Late blight.
        parent = names[depth - 1] if depth else ""
        if parent and (info := vocabulary.find(f"{parent} {name}")) and info.is_named:
            return info, depth - 1
        if vocabulary.grows and letters(parent) in plants and vocabulary.lacks_plant(name):
            return vocabulary.resolve(f"{parent}{SEPARATOR}{name}"), depth - 1
        if vocabulary.find(name) or SEPARATOR in name:
            return vocabulary.resolve(name), depth
    # The folder that was given may be named for anything, so it can't name a new plant.
    under_plant = last > 1 and letters(names[-2]) not in _SPLIT_FOLDERS and not vocabulary.plant
    if vocabulary.grows and under_plant and vocabulary.lacks_plant(names[-1]):
        return vocabulary.resolve(SEPARATOR.join(names[-2:])), last - 1
    return vocabulary.resolve(names[-1]), last


def _from_table(table: Table, location: Path, vocabulary: Vocabulary) -> list[LabelledPhoto]:
    lines_with: dict[str, list[Place]] = defaultdict(list)
    for problem in table.problems:
        lines_with[problem.text].append(problem)

    @cache
    def meaning(label: str) -> ClassInfo | str:
        try:
            return vocabulary.resolve(label)
        except InputError as error:
            return str(error)

    photos: dict[Path, LabelledPhoto] = {}
    for row in (row for row in table.rows if row.checked):
        info, path = meaning(row.label), _photo_of(row, location.parent)
        if isinstance(info, ClassInfo) and isinstance(path, Path):
            label = vocabulary.classes.index_of(info)
            photo = LabelledPhoto(path, label, info, row.source, row.group)
            if photos.setdefault(path.resolve(), photo).shows != info:
                lines_with[f"{row.path} has a different label on an earlier line."].append(row)
        for fault in (info, path):
            if isinstance(fault, str):
                lines_with[fault].append(row)
    if lines_with:
        raise BadLabelsError(
            *(
                f"{location}, {', '.join(line.place for line in lines)}: {fault}"
                for fault, lines in sorted(lines_with.items(), key=lambda item: item[1][0].order)
            )
        )
    return list(photos.values())


def _photo_of(row: Row, folder: Path) -> Path | str:
    """The row's file, or what is wrong with it."""
    # The table may come from Windows, or from macOS, which decomposes accents.
    slashed = row.path.replace("\\", "/")
    spellings = (row.path, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")))
    fault = f"there is no file {row.path!r}, beside the table or in the current folder."
    for path in (start / name for start in (folder, Path()) for name in spellings):
        with suppress(OSError):
            if not path.is_file():
                continue
            if not row.checksum or row.checksum == checksum(path):
                return path
            fault = (
                f"{row.path} is not the photo that was labelled. Save the table beside the right "
                "folder, or empty the checksum if you edited the photo."
            )
    return fault


def checksum(path: Path) -> str:
    """As the review page writes it; empty for a file that can't be read."""
    try:
        data = read_photo(path)
    except PhotoError:
        return ""
    return f"crc32-{zlib.crc32(data):08x}-{len(data)}"
