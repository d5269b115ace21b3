"""Split a series into runs of one class."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from statistics import fmean

from leafcheck.schema import Schema
from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import ClassInfo


class Segment(Schema):
    start: int
    """Its first photo, from 0."""
    end: int
    """Its last photo."""
    class_index: int | None
    """Null only for a person's label that the model doesn't serve."""
    class_name: str
    is_healthy: bool
    confidence: float
    """The mean probability of its class from `start` to `end`, dropped photos included."""


def runs(values: Sequence[object]) -> list[list[int]]:
    """The positions in each run of equal values."""
    return [list(run) for _, run in groupby(range(len(values)), values.__getitem__)]


def long_runs(values: Sequence[object], min_length: int) -> list[int]:
    """The positions that lie in a long enough run of equal values."""
    return [at for run in runs(values) if len(run) >= min(min_length, len(values)) for at in run]


def find_segments(
    named: Sequence[ClassInfo | None],
    kept: Sequence[int],
    chances: Sequence[Mapping[str, float]],
    classes: Classes,
) -> list[Segment]:
    """Joins the `kept` photos by the class `named` for each. Only a state of health makes one."""
    indices = {leaf.class_name: leaf.class_index for leaf in classes.served}
    joined = ((info, list(run)) for info, run in groupby(kept, named.__getitem__))
    return [
        Segment(
            start=run[0],
            end=run[-1],
            class_index=indices.get(info.class_name),
            class_name=info.class_name,
            is_healthy=info.is_healthy,
            confidence=fmean(one.get(info.class_name, 0) for one in chances[run[0] : run[-1] + 1]),
        )
        for info, run in joined
        if info and (info.is_healthy or info.disease_id)
    ]
