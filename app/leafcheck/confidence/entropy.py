"""How sure a distribution is. Classes lie along the last axis."""

import math
from enum import StrEnum

import numpy as np

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats, logits_of


class Label(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


def entropy(probabilities: Floats) -> Floats:
    nats: Floats = np.abs((probabilities * logits_of(probabilities)).sum(axis=-1))
    return nats


def entropy_confidence(probabilities: Floats) -> Floats:
    flat = math.log(probabilities.shape[-1])
    return np.clip(1 - entropy(probabilities) / flat, 0, 1)


def adjusted_confidence(probabilities: Floats, params: CalibrationParams) -> Floats:
    raw, from_entropy = probabilities.max(axis=-1), entropy_confidence(probabilities)
    blend: Floats = params.probability_weight * raw + params.entropy_weight * from_entropy
    return np.clip(blend, 0, 1)


def confidence_label(adjusted: float, is_healthy: bool, params: CalibrationParams) -> Label:
    if adjusted >= (params.confidence_high_healthy if is_healthy else params.confidence_high):
        return Label.HIGH
    return Label.MEDIUM if adjusted >= params.confidence_medium else Label.LOW


def plausible_classes(belief: Belief, threshold: float) -> list[int]:
    """Likeliest first, and never empty."""
    count = max(1, int((belief.probabilities >= threshold).sum()))
    classes: list[int] = np.argsort(-belief.served, kind="stable")[:count].tolist()
    return classes
