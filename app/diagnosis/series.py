"""Score an ordered series from its photos' results, with no inference."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from app.confidence.entropy import entropy_confidence
from app.confidence.onset import Onset, onset_curve, read_onset
from app.confidence.params import CalibrationParams, SeriesParams
from app.confidence.segments import Segment, find_segments
from app.confidence.verdict import UNUSABLE, Reason, Verdict
from app.diagnosis.replies import Diagnosis, Prediction
from app.model.classes import MOST_CLASSES, Classes
from app.schema import Probability, Schema


class EarlierResult(Schema):
    """A frame from `/series`, or a whole reply from `/identify`; other fields are ignored."""

    filename: str = ""
    verdict: Verdict
    reasons: list[Reason] = []
    disease_probability: Probability
    probabilities: list[Probability] = Field(min_length=2, max_length=MOST_CLASSES)
    """Of every served class, in class-index order, summing to 1."""

    @field_validator("probabilities")
    @classmethod
    def _check_distribution(cls, probabilities: list[float], info: ValidationInfo) -> list[float]:
        """The context, if any, is the model's classes."""
        if info.context and len(probabilities) != len(info.context):
            raise ValueError(f"there must be {len(info.context)}, one for each class")
        if abs(sum(probabilities) - 1) > 0.02:
            raise ValueError("they must sum to 1")
        return probabilities

    @staticmethod
    def of(diagnosis: Diagnosis) -> "EarlierResult":
        return EarlierResult(filename=diagnosis.photos[0].filename, **dict(diagnosis))


class Frame(EarlierResult):
    prediction: Prediction
    entropy_confidence: float


class Series(Schema):
    frames: list[Frame]
    """Each photo's own result; their `entropyConfidence` is the confidence curve."""
    model_confidence: float
    """The mean of the confidence curve."""
    segments: list[Segment]
    """Runs of one class, after short runs are dropped and equal neighbours joined."""
    diseased_frames: list[int]
    """Every photo whose own verdict is `diseased`."""
    needs_review: bool
    """A threshold was missed, a dropped run held a diseased photo, or the onset is at an edge."""
    onset: Onset | None
    """Null when it is at least as likely as not that no disease ever shows."""
    settings: SeriesParams
    """The thresholds and rule that were applied."""


def score_series(
    results: Sequence[EarlierResult], params: CalibrationParams, classes: Classes
) -> Series:
    probabilities = np.array([result.probabilities for result in results])
    curve = entropy_confidence(probabilities)
    segments, dropped = find_segments(probabilities, params.min_segment_length, classes)
    diseased = [index for index, result in enumerate(results) if result.verdict is Verdict.DISEASED]
    disease = [
        result.disease_probability if UNUSABLE.isdisjoint(result.reasons) else 0.5
        for result in results
    ]
    onset = read_onset(onset_curve(np.array(disease), params.frame_error_rate), params)
    return Series(
        frames=[
            Frame(
                **dict(result),
                prediction=Prediction.of(row.argmax(), row, classes),
                entropy_confidence=sure,
            )
            for result, row, sure in zip(results, probabilities, curve, strict=True)
        ],
        model_confidence=curve.mean(),
        segments=segments,
        diseased_frames=diseased,
        needs_review=bool(
            curve.mean() < params.series_threshold
            or any(segment.confidence < params.segment_threshold for segment in segments)
            or set(dropped) & set(diseased)
            or (onset and onset.at_edge)
        ),
        onset=onset,
        settings=SeriesParams(**dict(params)),
    )
