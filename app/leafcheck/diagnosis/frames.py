"""One photo's result, as much of it as a series needs."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from leafcheck.confidence.entropy import entropy_confidence
from leafcheck.confidence.verdict import Reason, Verdict
from leafcheck.diagnosis.replies import Diagnosis, Prediction
from leafcheck.model.classes import MOST_CLASSES, Classes
from leafcheck.model.labels import NOT_A_LEAF, OTHER_PLANT, ClassInfo
from leafcheck.schema import Probability, Schema

LONGEST_PATH = 4096


class EarlierResult(Schema):
    """A frame from `/series`, or a whole reply from `/identify`; other fields are ignored."""

    filename: str = Field(default="", max_length=LONGEST_PATH)
    verdict: Verdict
    reasons: list[Reason] = Field(default=[], max_length=len(Reason), fail_fast=True)
    disease_probability: Probability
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

    def corrected(self, label: ClassInfo, classes: Classes) -> "EarlierResult":
        """As if the model had been sure of a person's label."""
        if label in (NOT_A_LEAF, OTHER_PLANT):  # neither says whether anything is sick
            reason = Reason.NOT_A_LEAF if label == NOT_A_LEAF else Reason.UNFAMILIAR_PLANT
            return self.model_copy(update={"verdict": Verdict.UNCERTAIN, "reasons": [reason]})
        certain = [float(leaf.class_name == label.class_name) for leaf in classes.served]
        unnamed = Reason.UNFAMILIAR_PLANT if label.is_healthy else Reason.UNFAMILIAR_SYMPTOMS
        return self.model_copy(
            update={
                "verdict": Verdict.HEALTHY if label.is_healthy else Verdict.DISEASED,
                "reasons": [] if any(certain) else [unnamed],
                "disease_probability": float(not label.is_healthy),
                "probabilities": certain if any(certain) else self.probabilities,
            }
        )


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
