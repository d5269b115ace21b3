"""A decision in words, with what to do next."""

import numpy as np

from app.confidence.entropy import Label
from app.confidence.scaling import Floats
from app.confidence.verdict import Decision, Reason, Verdict
from app.model.classes import Classes, LeafClass

_ADVICE = {
    Reason.NOT_A_LEAF: "This doesn't look like a leaf. Photograph one leaf so that it fills most "
    "of the frame.",
    Reason.POOR_PHOTO: "The photo is too blurred, dark or compressed to judge. Retake it in "
    "daylight, hold still, and tap the leaf to focus.",
    Reason.UNFAMILIAR_PLANT: "This doesn't look like a covered plant. If it is one, try a closer "
    "photo of a single leaf. Covered: {plants}.",
    Reason.PLANT_MISMATCH: "The leaf doesn't look like the plant you named. Check the plant, or "
    "send the photo without naming one.",
    Reason.PHOTOS_DISAGREE: "The photos seem to show different plants. Send each plant's photos "
    "separately.",
    Reason.UNFAMILIAR_SYMPTOMS: "The leaf looks diseased, but the symptoms are unfamiliar. Show it "
    "to a local plant clinic or extension service.",
    Reason.POSSIBLE_EARLY_SYMPTOMS: "Uncertain — may have early symptoms. Check both sides of the "
    "leaf, and photograph it again in a few days.",
}
_MORE_PHOTOS = "Add close photos of other affected leaves, and name the plant."
_RIVAL_SHARE = 0.2


def message(decision: Decision, probabilities: Floats, classes: Classes) -> str:
    top = classes[decision.class_index]
    if decision.verdict is Verdict.HEALTHY:
        return f"No disease detected on this {top.plant_id} leaf."
    if decision.reasons and decision.reasons[0] in _ADVICE:
        return _ADVICE[decision.reasons[0]].format(plants=", ".join(classes.plant_ids))
    candidates = _candidates(probabilities, classes)
    if decision.verdict is Verdict.DISEASED:
        if decision.label is Label.HIGH:
            return f"{top.name} on {top.plant_id}."
        return f"The leaf looks diseased; likeliest is {candidates}. {_MORE_PHOTOS}"
    if not classes.plant_has_healthy[top.class_index]:
        return (
            f"Uncertain — this may be {top.plant_id}, with no clear sign of disease. If it looks "
            "unwell, photograph the worst leaf close up."
        )
    return f"Uncertain — it could be {candidates}, or healthy. {_MORE_PHOTOS}"


def set_aside_note(filenames: list[str]) -> str:
    return f" Set aside, as no clear leaf is shown: {', '.join(filenames)}."


def _candidates(probabilities: Floats, classes: Classes) -> str:
    diseases = np.where(classes.is_healthy, 0, probabilities)
    likeliest = np.argsort(-diseases)[:3]
    rivals = likeliest[diseases[likeliest] >= _RIVAL_SHARE * diseases.max()]
    return " or ".join(_in_sentence(classes[index]) for index in rivals)


def _in_sentence(leaf: LeafClass) -> str:
    name = leaf.name if leaf.name.startswith("Septoria") else leaf.name.lower()
    return f"{name} on {leaf.plant_id}"
