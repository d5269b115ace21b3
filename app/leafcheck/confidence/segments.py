"""Split a series into runs of one class."""

from collections.abc import Sequence
from itertools import groupby

from leafcheck.confidence.scaling import Floats
from leafcheck.model.classes import Classes
from leafcheck.schema import Schema


class Segment(Schema):
    start: int
    """Its first photo, from 0."""
    end: int
    """Its last photo."""
    class_index: int
    class_name: str
    confidence: float
    """The mean probability of its class from `start` to `end`, dropped photos included."""


def long_runs(values: Sequence[object], min_length: int) -> list[int]:
    """The positions that lie in a long enough run of equal values."""
    runs = (list(run) for _, run in groupby(range(len(values)), values.__getitem__))
    return [index for run in runs if len(run) >= min(min_length, len(values)) for index in run]


def find_segments(
    named: Sequence[int | None], kept: Sequence[int], probabilities: Floats, classes: Classes
) -> list[Segment]:
    """Joins the `kept` photos by the class `named` for each. Those with none make no segment."""
    runs = ((key, list(run)) for key, run in groupby(kept, named.__getitem__))
    return [
        Segment(
            start=run[0],
            end=run[-1],
            class_index=class_index,
            class_name=classes[class_index].class_name,
            confidence=probabilities[run[0] : run[-1] + 1, class_index].mean(),
        )
        for class_index, run in runs
        if class_index is not None
    ]
