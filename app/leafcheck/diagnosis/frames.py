"""One photo's result, as much of it as a series needs."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from leafcheck.confidence.entropy import entropy_confidence
from leafcheck.confidence.verdict import Reason, Verdict
from leafcheck.diagnosis.replies import Diagnosis, Prediction
from leafcheck.schema import Probability, Schema
from leafcheck.taxonomy.classes import MOST_CLASSES, Classes

LONGEST_PATH = 4096


class EarlierResult(Schema):
    """A frame from `/series`, or a whole reply from `/identify`; other fields are ignored."""

    filename: str = Field(default="", max_length=LONGEST_PATH)
    verdict: Verdict
    reasons: list[Reason] = Field(default=[], max_length=len(Reason), fail_fast=True)
    disease_probability: Probability
    out_of_scope_probability: Probability = 0
    probabilities: list[Probability] = Field(min_length=2, max_length=MOST_CLASSES, fail_fast=True)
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
        filename = diagnosis.photos[0].filename[-LONGEST_PATH:]
        return EarlierResult(filename=filename, **dict(diagnosis))


class Frame(EarlierResult):
    prediction: Prediction
    entropy_confidence: float


def confidence_curve(results: Sequence[EarlierResult], classes: Classes) -> list[float]:
    rows = np.array([result.probabilities for result in results]).reshape(-1, len(classes))
    curve: list[float] = entropy_confidence(rows).tolist()
    return curve


def frames_of(results: Sequence[EarlierResult], classes: Classes) -> list[Frame]:
    def frame(result: EarlierResult, sure: float) -> Frame:
        row = np.array(result.probabilities)
        prediction = Prediction.of(int(row.argmax()), row, classes)
        return Frame(**vars(result), prediction=prediction, entropy_confidence=sure)

    return list(map(frame, results, confidence_curve(results, classes)))
