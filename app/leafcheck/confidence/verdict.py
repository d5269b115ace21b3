"""Healthy, diseased or uncertain, and why."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import numpy as np

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.entropy import Label, adjusted_confidence, confidence_label
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats
from leafcheck.model.classes import Classes


class Verdict(StrEnum):
    HEALTHY = "healthy"
    DISEASED = "diseased"
    UNCERTAIN = "uncertain"


class Reason(StrEnum):
    LOW_CONFIDENCE = "low_confidence"
    POSSIBLE_EARLY_SYMPTOMS = "possible_early_symptoms"
    NOT_A_LEAF = "not_a_leaf"
    UNFAMILIAR_PLANT = "unfamiliar_plant"
    UNFAMILIAR_SYMPTOMS = "unfamiliar_symptoms"
    PLANT_MISMATCH = "plant_mismatch"
    PHOTOS_DISAGREE = "photos_disagree"
    POOR_PHOTO = "poor_photo"


# A photo with one of these says nothing about any plant.
UNUSABLE = frozenset({Reason.NOT_A_LEAF, Reason.POOR_PHOTO})
# A photo with one of these may show another plant than the one in question.
DOUBTFUL = frozenset({Reason.UNFAMILIAR_PLANT, Reason.PLANT_MISMATCH})


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reasons: list[Reason]
    class_index: int
    adjusted: float
    label: Label


def decide(belief: Belief, params: CalibrationParams) -> Decision:
    top = int(belief.probabilities.argmax())
    adjusted = float(adjusted_confidence(belief.probabilities, params))
    refusals = _refusals(belief, params)
    label = (
        Label.LOW
        if Reason.NOT_A_LEAF in refusals
        else confidence_label(adjusted, belief.classes[top].is_healthy, params)
    )
    verdict, reasons = (
        (Verdict.UNCERTAIN, refusals) if refusals else _judge_health(belief, top, label, params)
    )
    return Decision(verdict, reasons, top, adjusted, label)


def unserved_health(belief: Belief) -> Floats:
    """(..., plants): the part of `other_plant` that is a covered plant's healthy leaf.

    Healthy orange is an outside class, but orange is no unfamiliar plant.
    """
    return belief.outside @ _healthy_outside_by_plant(belief.classes)


@lru_cache(maxsize=8)
def _healthy_outside_by_plant(classes: Classes) -> Floats:
    plants = np.array([info.plant_id if info.is_healthy else "" for info in classes.outside], str)
    return np.array(plants[:, None] == np.array(classes.plant_ids), float)


def _refusals(belief: Belief, params: CalibrationParams) -> list[Reason]:
    unusable = {
        Reason.NOT_A_LEAF: belief.not_a_leaf > params.not_a_leaf_threshold,
        Reason.POOR_PHOTO: belief.hopeless >= 0.5,
    }
    foreign = belief.not_a_leaf + belief.other_plant - unserved_health(belief).sum()
    wrong_plant = {
        Reason.PHOTOS_DISAGREE: belief.disagreement >= 0.5,
        Reason.UNFAMILIAR_PLANT: foreign > params.unfamiliar_plant_threshold,
        Reason.PLANT_MISMATCH: belief.mismatch > 0.5,
    }
    checks = unusable if any(unusable.values()) else wrong_plant
    return [reason for reason, applies in checks.items() if applies]


def _judge_health(
    belief: Belief, top: int, label: Label, params: CalibrationParams
) -> tuple[Verdict, list[Reason]]:
    is_healthy, has_healthy = belief.classes[top].is_healthy, belief.classes.plant_has_healthy[top]
    no_healthy_class = 0 if has_healthy else params.diseased_threshold_no_healthy_class
    if belief.disease >= max(params.diseased_threshold, no_healthy_class):
        unnamed = is_healthy or belief.other_disease > params.unfamiliar_symptoms_threshold
        return Verdict.DISEASED, [Reason.UNFAMILIAR_SYMPTOMS] if unnamed else []
    if not is_healthy:
        return Verdict.UNCERTAIN, [Reason.LOW_CONFIDENCE]
    doubts = {
        Reason.POSSIBLE_EARLY_SYMPTOMS: belief.disease >= params.healthy_threshold,
        Reason.LOW_CONFIDENCE: label is not Label.HIGH,
    }
    reasons = [reason for reason, applies in doubts.items() if applies]
    return Verdict.UNCERTAIN if reasons else Verdict.HEALTHY, reasons
