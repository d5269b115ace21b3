"""Score an ordered series from its photos' results, with no inference."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from statistics import fmean

from leafcheck.confidence.onset import Onset
from leafcheck.confidence.params import CalibrationParams, SeriesParams
from leafcheck.confidence.segments import Segment, find_segments, long_runs
from leafcheck.diagnosis.course import find_course
from leafcheck.diagnosis.frames import EarlierResult, Frame, frames_of
from leafcheck.diagnosis.sightings import Sighting, sightings_of
from leafcheck.schema import Schema
from leafcheck.taxonomy.classes import Classes


class Flag(StrEnum):
    SERIES_THRESHOLD = "series_threshold"
    SEGMENT_THRESHOLD = "segment_threshold"
    ONSET_AT_EDGE = "onset_at_edge"
    STRAY_DISEASED_PHOTO = "stray_diseased_photo"
    UNREADABLE_PHOTO = "unreadable_photo"
    UNDATED_PHOTO = "undated_photo"


class Findings(Schema):
    model_confidence: float
    """The mean of the confidence curve."""
    segments: list[Segment]
    """Runs of one class that the model named. Short runs are dropped, and neighbours joined."""
    diseased_frames: list[int]
    """Every photo whose own verdict is `diseased`."""
    needs_review: bool
    """Whether there are any `flags`."""
    flags: list[Flag]
    """Why it needs review."""
    onset: Onset | None
    """The first sign of disease. Null when the plant probably never had any."""
    recovery: int | None
    """The photo, from 0, from which the plant looks healthy again after the onset."""
    relapse: int | None
    """The first diseased photo after that."""
    plant: str | None
    """The id of the plant that the photos' classes favour. Null when none has a class."""
    disease: str | None
    """The English name of the disease that they favour."""
    settings: SeriesParams
    """The thresholds and rule that were applied."""


class Series(Findings):
    frames: list[Frame]
    """Each photo's own result; their `entropyConfidence` is the confidence curve."""


def score_series(
    results: Sequence[EarlierResult], params: CalibrationParams, classes: Classes
) -> Series:
    findings = findings_of(sightings_of(results, classes), params, classes)
    return Series(frames=frames_of(results, classes), **vars(findings))


def findings_of(
    sightings: Sequence[Sighting], params: CalibrationParams, classes: Classes
) -> Findings:
    mean_confidence = fmean(one.confidence for one in sightings)
    named = [one.shows for one in sightings]
    kept = long_runs(named, params.min_segment_length)
    segments = find_segments(named, kept, [one.chances for one in sightings], classes)
    explained = {index for index in kept if named[index]}
    # A run of photos with no class is as doubtful as a segment can be, and so is having none.
    is_covered = segments and len(explained) == len(kept)
    weakest = min(segment.confidence for segment in segments) if is_covered else 0

    diseased = [index for index, one in enumerate(sightings) if one.is_diseased]
    onset, recovery, relapse = find_course(sightings, params)
    before_onset = sightings[: max(0, onset.index - params.window)] if onset else sightings
    raised = {
        Flag.SERIES_THRESHOLD: mean_confidence < params.series_threshold,
        Flag.SEGMENT_THRESHOLD: weakest < params.segment_threshold,
        Flag.ONSET_AT_EDGE: onset and onset.at_edge,
        Flag.STRAY_DISEASED_PHOTO: any(one.looks_sick for one in before_onset)
        or not explained.issuperset(diseased),
    }
    shown = [(one.shows, one.chances[one.shows.class_name]) for one in sightings if one.shows]
    return Findings(
        model_confidence=mean_confidence,
        segments=segments,
        diseased_frames=diseased,
        needs_review=any(raised.values()),
        flags=[flag for flag, applies in raised.items() if applies],
        onset=onset,
        recovery=recovery,
        relapse=relapse,
        plant=_favourite((info.plant_id, chance) for info, chance in shown if info.plant_id),
        disease=_favourite((info.name, chance) for info, chance in shown if info.disease_id)
        if onset or diseased
        else None,
        settings=SeriesParams(**vars(params)),
    )


def _favourite(votes: Iterable[tuple[str, float]]) -> str | None:
    totals: dict[str, float] = defaultdict(float)
    for name, weight in votes:
        totals[name] += weight
    return max(totals, key=totals.__getitem__, default=None)
