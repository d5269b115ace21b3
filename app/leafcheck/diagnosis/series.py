"""Score an ordered series from its photos' results, with no inference."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import takewhile

import numpy as np

from leafcheck.confidence.entropy import entropy_confidence
from leafcheck.confidence.onset import Onset, onset_curve, read_onset
from leafcheck.confidence.params import CalibrationParams, SeriesParams
from leafcheck.confidence.segments import Segment, find_segments, long_runs
from leafcheck.confidence.verdict import DOUBTFUL, UNUSABLE, Reason, Verdict
from leafcheck.diagnosis.frames import EarlierResult, Frame, frames_of
from leafcheck.model.classes import Classes
from leafcheck.schema import Schema

_REFUSALS = UNUSABLE | DOUBTFUL | {Reason.PHOTOS_DISAGREE}


class Flag(StrEnum):
    SERIES_THRESHOLD = "series_threshold"
    SEGMENT_THRESHOLD = "segment_threshold"
    ONSET_AT_EDGE = "onset_at_edge"
    STRAY_DISEASED_PHOTO = "stray_diseased_photo"
    UNREADABLE_PHOTO = "unreadable_photo"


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
    """Null when there is no run of diseased photos, and disease is no likelier than not."""
    settings: SeriesParams
    """The thresholds and rule that were applied."""


class Series(Findings):
    frames: list[Frame]
    """Each photo's own result; their `entropyConfidence` is the confidence curve."""


def score_series(
    results: Sequence[EarlierResult], params: CalibrationParams, classes: Classes
) -> Series:
    findings = findings_of(results, params, classes)
    return Series(frames=frames_of(results, classes), **vars(findings))


def findings_of(
    results: Sequence[EarlierResult], params: CalibrationParams, classes: Classes
) -> Findings:
    probabilities = np.array([result.probabilities for result in results])
    mean_confidence = entropy_confidence(probabilities).mean()
    named = [
        top if names_class(result, classes.is_healthy[top]) else None
        for result, top in zip(results, probabilities.argmax(axis=1).tolist(), strict=True)
    ]
    kept = long_runs(named, params.min_segment_length)
    segments = find_segments(named, kept, probabilities, classes)
    in_segments = {index for index in kept if named[index] is not None}
    # A run of photos with no class is as doubtful as a segment can be, and so is having none.
    is_covered = segments and len(in_segments) == len(kept)
    weakest = min(segment.confidence for segment in segments) if is_covered else 0

    diseased = [index for index, result in enumerate(results) if result.verdict is Verdict.DISEASED]
    onset = _onset(results, params)
    sick_from = onset.index - params.window if onset else len(results)
    raised = {
        Flag.SERIES_THRESHOLD: mean_confidence < params.series_threshold,
        Flag.SEGMENT_THRESHOLD: weakest < params.segment_threshold,
        Flag.ONSET_AT_EDGE: onset and onset.at_edge,
        Flag.STRAY_DISEASED_PHOTO: any(
            index < sick_from or index not in in_segments for index in diseased
        ),
    }
    return Findings(
        model_confidence=mean_confidence,
        segments=segments,
        diseased_frames=diseased,
        needs_review=any(raised.values()),
        flags=[flag for flag, applies in raised.items() if applies],
        onset=onset,
        settings=SeriesParams(**vars(params)),
    )


def names_class(result: EarlierResult, is_top_healthy: bool) -> bool:
    """Whether the model stands by its top class. A healthy squash's is powdery mildew."""
    is_refused = not _REFUSALS.isdisjoint(result.reasons)
    is_unexplained = Reason.UNFAMILIAR_SYMPTOMS in result.reasons
    return not (is_refused or is_unexplained or is_top_healthy == _looks_sick(result))


def _looks_sick(result: EarlierResult) -> bool:
    return result.verdict is Verdict.DISEASED or result.disease_probability > 0.5


def _onset(results: Sequence[EarlierResult], params: CalibrationParams) -> Onset | None:
    usable = _evidence(results)
    if not usable:
        return None
    disease = np.array([results[index].disease_probability for index in usable])
    curve = onset_curve(disease, params.frame_error_rate)
    is_diseased = [results[index].verdict is Verdict.DISEASED for index in usable]
    has_run = any(is_diseased[at] for at in long_runs(is_diseased, params.min_segment_length))
    if curve.sum() <= 0.5 + 1e-9 and not has_run:
        return None
    onset, whole_curve = read_onset(curve, params), np.zeros(len(results))
    whole_curve[usable] = curve
    return onset.model_copy(update={"index": usable[onset.index], "curve": whole_curve.tolist()})


def _evidence(results: Sequence[EarlierResult]) -> list[int]:
    """The photos that say something about the plant's health."""
    usable = [index for index, result in enumerate(results) if UNUSABLE.isdisjoint(result.reasons)]

    def is_foreign(index: int) -> bool:
        result = results[index]
        is_refused = result.verdict is Verdict.UNCERTAIN and _REFUSALS & set(result.reasons)
        return bool(is_refused) and not _looks_sick(result)

    # A plot's label or a weed doesn't show that the plant which follows was healthy until then.
    rest = usable[len(list(takewhile(is_foreign, usable))) :]
    if rest and _REFUSALS.isdisjoint(results[rest[0]].reasons) and _looks_sick(results[rest[0]]):
        return rest
    return usable
