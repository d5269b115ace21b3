"""Treat each folder of photos as a series. The review page and `leafcheck series` share this."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from posixpath import basename, dirname, splitext
from typing import Any

from natsort import natsort_keygen, ns
from pydantic import Field, NaiveDatetime

from leafcheck.confidence.params import CalibrationParams
from leafcheck.diagnosis.frames import LONGEST_PATH, EarlierResult
from leafcheck.diagnosis.series import Findings, Flag, findings_of
from leafcheck.diagnosis.sightings import sightings_of
from leafcheck.schema import Schema
from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import ClassInfo

_WARNINGS = {
    Flag.SERIES_THRESHOLD: "The mean confidence is under the series threshold.",
    Flag.SEGMENT_THRESHOLD: "Some photos are under the segment threshold, or fit no class.",
    Flag.ONSET_AT_EDGE: "The onset is at an edge, so it may lie outside this series.",
    Flag.STRAY_DISEASED_PHOTO: "A photo looks sick, but no onset or segment accounts for it.",
    Flag.UNREADABLE_PHOTO: "Left out, as they can't be read: {unreadable}.",
    Flag.UNDATED_PHOTO: "Left out, as they have no capture time: {undated}.",
}
_MOST_NAMED = 5
_LONGEST_NAME = 255  # no file system allows a longer one
_natural = natsort_keygen(alg=ns.IGNORECASE)


class Order(StrEnum):
    CAPTURE_TIME = "capture_time"
    NAME = "name"


class DatedPath(Schema):
    path: str = Field(min_length=1, max_length=LONGEST_PATH)
    """With `/` between folders."""
    taken_at: NaiveDatetime | None = None


class FolderPhoto(DatedPath):
    result: EarlierResult | None = None
    """Null for a file that couldn't be read."""
    label: str | None = Field(default=None, max_length=250)
    """A person's label, which replaces the model's answer."""


class SeriesPhoto(DatedPath):
    entropy_confidence: float


class FolderSeries(Schema):
    folder: str
    order: Order
    """By capture time, unless most photos have none and the names agree with the rest."""
    photos: list[SeriesPhoto]
    """In that order. The indices in `findings` are positions here."""
    unreadable: list[str]
    undated: list[str]
    """Left out of a series that is ordered by capture time."""
    flags: list[Flag]
    """Those of `findings`, `unreadable_photo` and `undated_photo`."""
    warnings: list[str]
    """Each flag, in English."""
    findings: Findings | None
    """Null when no photo could be read."""


def score_folders(
    photos: Iterable[FolderPhoto],
    params: CalibrationParams,
    classes: Classes,
    meanings: Mapping[str, ClassInfo] | None = None,
) -> list[FolderSeries]:
    """`meanings` has the class of each label that the photos have."""
    folders = defaultdict(list)
    for photo in photos:
        folders[dirname(photo.path)].append(photo)
    in_order = sorted(folders, key=lambda folder: [_key(part) for part in folder.split("/")])
    return [_score(folder, folders[folder], params, classes, meanings or {}) for folder in in_order]


def _score(
    folder: str,
    photos: Sequence[FolderPhoto],
    params: CalibrationParams,
    classes: Classes,
    meanings: Mapping[str, ClassInfo],
) -> FolderSeries:
    unreadable = [photo.path for photo in _by_name(photos) if not photo.result]
    photos = _by_name([photo for photo in photos if photo.result])
    dated = [photo for photo in photos if photo.taken_at]
    by_time = sorted(dated, key=lambda photo: str(photo.taken_at))
    is_timed = 2 * len(dated) > len(photos) or by_time != dated
    undated = [photo.path for photo in photos if is_timed and not photo.taken_at]
    photos = by_time if is_timed else photos

    labels = [meanings[photo.label] if photo.label else None for photo in photos]
    sightings = sightings_of([photo.result for photo in photos if photo.result], classes, labels)
    findings = findings_of(sightings, params, classes) if sightings else None
    flags = [
        *(findings.flags if findings else []),
        *[Flag.UNREADABLE_PHOTO] * bool(unreadable),
        *[Flag.UNDATED_PHOTO] * bool(undated),
    ]
    left_out = {"unreadable": _listed(unreadable), "undated": _listed(undated)}
    return FolderSeries(
        folder=folder,
        order=Order.CAPTURE_TIME if is_timed else Order.NAME,
        photos=[
            SeriesPhoto(path=photo.path, taken_at=photo.taken_at, entropy_confidence=one.confidence)
            for photo, one in zip(photos, sightings, strict=True)
        ],
        unreadable=unreadable,
        undated=undated,
        flags=flags,
        warnings=[_WARNINGS[flag].format(**left_out) for flag in flags],
        findings=findings,
    )


def _by_name(photos: Sequence[FolderPhoto]) -> list[FolderPhoto]:
    """By their numbers alone where those tell them apart, as in week1, wk2, visit3."""

    def parts(photo: FolderPhoto) -> tuple[str, str]:
        # The suffix counts last, so that leaf.jpg comes before leaf-2.jpg.
        return splitext(basename(photo.path)[:_LONGEST_NAME])

    def numbers(photo: FolderPhoto) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", parts(photo)[0])))

    if len(set(map(numbers, photos))) == len(photos):
        return sorted(photos, key=numbers)
    return sorted(photos, key=lambda photo: [*map(_key, parts(photo))])


def _key(name: str) -> tuple[Any, str]:
    """day_1, day-3, day4, day 10: what stands between a word and its number doesn't matter."""
    name = unicodedata.normalize("NFC", name)
    words = re.sub(r"[\s_.-]+", " ", name[:_LONGEST_NAME])
    return _natural(re.sub(r"(?<=\D) (?=\d)", "", words)), name


def _listed(paths: list[str]) -> str:
    names = ", ".join(map(basename, paths[:_MOST_NAMED]))
    others = len(paths) - _MOST_NAMED
    return f"{names} and {others} more" if others > 0 else names
