"""Treat each folder of photos as a series. The review page and `leafcheck series` share this."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from posixpath import basename, dirname, splitext
from typing import Any

from natsort import natsort_keygen, ns
from pydantic import Field, NaiveDatetime

from leafcheck.confidence.params import CalibrationParams
from leafcheck.diagnosis.frames import LONGEST_PATH, EarlierResult, confidence_curve
from leafcheck.diagnosis.series import Findings, Flag, findings_of
from leafcheck.model.classes import Classes
from leafcheck.schema import Schema

_WARNINGS = {
    Flag.SERIES_THRESHOLD: "The mean confidence is under the series threshold.",
    Flag.SEGMENT_THRESHOLD: "Some photos are under the segment threshold, or fit no class.",
    Flag.ONSET_AT_EDGE: "The onset is at an edge, so it may lie outside this series.",
    Flag.STRAY_DISEASED_PHOTO: "A diseased photo is outside the segments, or has no onset.",
    Flag.UNREADABLE_PHOTO: "Left out, as they can't be read: {unreadable}.",
}
_NAMED_UNREADABLE = 5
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


class SeriesPhoto(DatedPath):
    entropy_confidence: float


class FolderSeries(Schema):
    folder: str
    order: Order
    """By capture time when every photo has one."""
    photos: list[SeriesPhoto]
    """In that order. The indices in `findings` are positions here."""
    unreadable: list[str]
    flags: list[Flag]
    """Those of `findings`, and `unreadable_photo`."""
    warnings: list[str]
    """Each flag, in English."""
    findings: Findings | None
    """Null when no photo could be read."""


def score_folders(
    photos: Iterable[FolderPhoto], params: CalibrationParams, classes: Classes
) -> list[FolderSeries]:
    folders = defaultdict(list)
    for photo in photos:
        folders[dirname(photo.path)].append(photo)
    in_order = sorted(folders, key=lambda folder: [_key(part) for part in folder.split("/")])
    return [_score(folder, folders[folder], params, classes) for folder in in_order]


def _score(
    folder: str, photos: Sequence[FolderPhoto], params: CalibrationParams, classes: Classes
) -> FolderSeries:
    # Without the suffix first, so that leaf.jpg comes before leaf-2.jpg.
    photos = sorted(photos, key=lambda photo: [*map(_key, splitext(basename(photo.path)))])
    unreadable = [photo.path for photo in photos if not photo.result]
    photos = [photo for photo in photos if photo.result]
    is_timed = bool(photos) and all(photo.taken_at for photo in photos)
    if is_timed:
        photos.sort(key=lambda photo: str(photo.taken_at))

    results = [photo.result for photo in photos if photo.result]
    findings = findings_of(results, params, classes) if results else None
    flags = [*(findings.flags if findings else []), *[Flag.UNREADABLE_PHOTO] * bool(unreadable)]
    return FolderSeries(
        folder=folder,
        order=Order.CAPTURE_TIME if is_timed else Order.NAME,
        photos=[
            SeriesPhoto(path=photo.path, taken_at=photo.taken_at, entropy_confidence=sure)
            for photo, sure in zip(photos, confidence_curve(results, classes), strict=True)
        ],
        unreadable=unreadable,
        flags=flags,
        warnings=[_WARNINGS[flag].format(unreadable=_listed(unreadable)) for flag in flags],
        findings=findings,
    )


def _key(name: str) -> tuple[Any, str]:
    """day_1, day-3, day4, day 10: what stands between a word and its number doesn't matter."""
    name = unicodedata.normalize("NFC", name)
    words = re.sub(r"[\s_.-]+", " ", name[:255])  # no file system allows a longer one
    return _natural(re.sub(r"(?<=\D) (?=\d)", "", words)), name


def _listed(paths: list[str]) -> str:
    names = ", ".join(map(basename, paths[:_NAMED_UNREADABLE]))
    others = len(paths) - _NAMED_UNREADABLE
    return f"{names} and {others} more" if others > 0 else names
