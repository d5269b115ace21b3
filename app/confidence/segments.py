"""Split a series into runs of one class."""

from itertools import groupby

from app.confidence.scaling import Floats
from app.model.classes import Classes
from app.schema import Schema


class Segment(Schema):
    start: int
    """Its first photo, from 0."""
    end: int
    """Its last photo."""
    class_index: int
    class_name: str
    confidence: float
    """The mean probability of its class from `start` to `end`, dropped photos included."""


def find_segments(
    probabilities: Floats, min_length: int, classes: Classes
) -> tuple[list[Segment], list[int]]:
    """The segments of (photos, classes) probabilities, and the photos whose runs were dropped."""
    top: list[int] = probabilities.argmax(axis=1).tolist()
    kept: list[int] = []
    dropped: list[int] = []
    for _, photos in groupby(range(len(top)), top.__getitem__):
        run = list(photos)
        (kept if len(run) >= min(min_length, len(top)) else dropped).extend(run)

    segments = []
    for class_index, photos in groupby(kept, top.__getitem__):
        run = list(photos)
        segments.append(
            Segment(
                start=run[0],
                end=run[-1],
                class_index=class_index,
                class_name=classes[class_index].class_name,
                confidence=probabilities[run[0] : run[-1] + 1, class_index].mean(),
            )
        )
    return segments, dropped
