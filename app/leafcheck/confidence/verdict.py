"""Healthy, diseased or uncertain, and why."""

from dataclasses import dataclass
from enum import StrEnum

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.entropy import Label, adjusted_confidence, confidence_label
from leafcheck.confidence.params import CalibrationParams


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
    top = int(belief.served.argmax())
    adjusted = float(adjusted_confidence(belief.probabilities, params))
    refusals = _refusals(belief, params)
    label = (
        Label.LOW
        if Reason.NOT_A_LEAF in refusals or belief.names_uncovered_plant
        else confidence_label(adjusted, belief.classes[top].is_healthy, params)
    )
    verdict, reasons = (
        (Verdict.UNCERTAIN, refusals) if refusals else _judge_health(belief, top, label, params)
    )
    return Decision(verdict, reasons, top, adjusted, label)


def _refusals(belief: Belief, params: CalibrationParams) -> list[Reason]:
    unusable = {
        Reason.NOT_A_LEAF: belief.not_a_leaf > params.not_a_leaf_threshold,
        Reason.POOR_PHOTO: belief.poor_photo >= 0.5,
    }
    if reasons := [reason for reason, applies in unusable.items() if applies]:
        return reasons
    if belief.photos_disagree:
        return [Reason.PHOTOS_DISAGREE]
    if belief.named is not None and not belief.names_uncovered_plant:
        return [Reason.PLANT_MISMATCH] if belief.other_plant > 0.5 else []
    no_covered_plant = 1 - (1 - belief.not_a_leaf) * (1 - belief.other_plant)
    return [Reason.UNFAMILIAR_PLANT] if no_covered_plant > params.unfamiliar_plant_threshold else []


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
