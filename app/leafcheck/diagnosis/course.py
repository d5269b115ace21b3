"""The course of a disease through a series: its onset, and any recovery and relapse."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

import numpy as np

from leafcheck.confidence.onset import Onset, onset_curve, read_onset
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.segments import runs
from leafcheck.confidence.verdict import UNUSABLE
from leafcheck.diagnosis.sightings import Sighting


class Course(NamedTuple):
    onset: Onset | None = None
    recovery: int | None = None
    relapse: int | None = None


def find_course(sightings: Sequence[Sighting], params: CalibrationParams) -> Course:
    positions = _evidence(sightings)
    photos = [sightings[index] for index in positions]
    if not photos:
        return Course()

    def spells(holds: list[bool]) -> list[list[int]]:
        """The runs in which it holds that one misleading photo can't explain."""
        return [
            run
            for run in runs(holds)
            if holds[run[0]]
            and (len(run) >= params.min_segment_length or any(photos[at].is_checked for at in run))
        ]

    is_proven = bool(spells([one.is_diseased for one in photos]))
    # A proven disease began by its first spell, which a worse relapse would outweigh.
    end = spells([one.looks_sick for one in photos])[0][-1] + 1 if is_proven else None
    disease = np.array([one.disease_probability for one in photos[:end]])
    curve = onset_curve(disease, params.frame_error_rate, len(photos))
    # No later photo can show that a diseased last one misleads.
    if not (is_proven or photos[-1].is_diseased or curve.sum() > 0.5 + 1e-9):
        return Course()

    onset, whole_curve = read_onset(curve, params), np.zeros(len(sightings))
    whole_curve[positions] = curve
    well = spells([not one.looks_sick for one in photos])
    recovery = next((positions[run[0]] for run in well if run[0] > onset.index), None)
    relapses = (at for at in positions if recovery and at > recovery and sightings[at].is_diseased)
    placed = {"index": positions[onset.index], "curve": whole_curve.tolist()}
    return Course(onset.model_copy(update=placed), recovery, next(relapses, None))


def _evidence(sightings: Sequence[Sighting]) -> list[int]:
    """The photos that say something about the plant's health."""
    usable = [index for index, one in enumerate(sightings) if UNUSABLE.isdisjoint(one.reasons)]
    # A person has said that these show another plant, unless the whole series is of that one.
    strays = {index for index in usable if sightings[index].is_checked and sightings[index].reasons}
    usable = [index for index in usable if index not in strays] or usable

    def is_foreign(index: int) -> bool:
        return sightings[index].is_refused and not sightings[index].looks_sick

    # A plot's label or a weed doesn't show that the plant which follows was healthy until then.
    rest = list(dropwhile(is_foreign, usable))
    starts_sick = rest and sightings[rest[0]].looks_sick and not sightings[rest[0]].is_refused
    return rest if starts_sick else usable
