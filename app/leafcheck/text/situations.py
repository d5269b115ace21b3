"""Which message an answer gets. messages.py has the words."""

from enum import StrEnum, auto

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.entropy import Label
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.verdict import Decision, Reason, Verdict
from leafcheck.taxonomy.labels import ClassInfo


class MessageKey(StrEnum):
    NOT_A_LEAF = auto()
    POOR_PHOTO = auto()
    PHOTOS_DISAGREE = auto()
    UNCOVERED_PLANT_DISEASED = auto()
    UNCOVERED_PLANT_NO_SYMPTOMS = auto()
    UNCOVERED_PLANT = auto()
    NO_SYMPTOMS_OUTSIDE_CLASS = auto()
    OUTSIDE_PLANT_DISEASED = auto()
    OUTSIDE_PLANT = auto()
    UNFAMILIAR_PLANT_DISEASED = auto()
    UNFAMILIAR_PLANT = auto()
    PLANT_MISMATCH_DISEASED = auto()
    PLANT_MISMATCH = auto()
    HEALTHY = auto()
    HEALTHY_PLANT_ASSUMED = auto()
    OUTSIDE_PROBLEM = auto()
    UNFAMILIAR_SYMPTOMS = auto()
    DISEASE = auto()
    DISEASE_PLANT_ASSUMED = auto()
    DISEASE_UNSURE = auto()
    DISEASE_UNSURE_PLANT_ASSUMED = auto()
    POSSIBLE_OUTSIDE_PROBLEM = auto()
    POSSIBLE_UNFAMILIAR_SYMPTOMS = auto()
    POSSIBLE_EARLY_SYMPTOMS = auto()
    NO_SYMPTOMS = auto()
    NO_SYMPTOMS_NO_HEALTHY_CLASS = auto()
    PROBABLE_DISEASE = auto()
    PROBABLE_DISEASE_PLANT_ASSUMED = auto()
    POSSIBLE_DISEASE = auto()
    POSSIBLE_DISEASE_PLANT_ASSUMED = auto()


def message_key(
    decision: Decision, belief: Belief, params: CalibrationParams, outside: ClassInfo | None
) -> MessageKey:
    """The first row that applies. `outside` is the reply's `outsideClass`."""
    classes, reasons, top = belief.classes, decision.reasons, decision.class_index
    plant_is_named, uncovered = belief.named is not None, belief.names_uncovered_plant
    plainly_sick = belief.disease >= params.diseased_threshold
    probably_sick = belief.disease >= 0.5
    no_symptoms = belief.disease < params.healthy_threshold
    diseased, sure = decision.verdict is Verdict.DISEASED, decision.label is Label.HIGH
    uncertain = decision.verdict is Verdict.UNCERTAIN
    unfamiliar, mismatch = Reason.UNFAMILIAR_PLANT in reasons, Reason.PLANT_MISMATCH in reasons
    covered = outside is not None and outside.plant_id in classes.plant_ids
    outside_plant = unfamiliar and outside is not None and not covered
    outside_health = covered and outside is not None and outside.is_healthy
    outside_problem = covered and not outside_health
    unnamed_problem = belief.other_disease > params.unfamiliar_symptoms_threshold

    table = {
        MessageKey.NOT_A_LEAF: Reason.NOT_A_LEAF in reasons,
        MessageKey.POOR_PHOTO: Reason.POOR_PHOTO in reasons,
        MessageKey.PHOTOS_DISAGREE: Reason.PHOTOS_DISAGREE in reasons,
        MessageKey.UNCOVERED_PLANT_DISEASED: uncovered and plainly_sick,
        MessageKey.UNCOVERED_PLANT_NO_SYMPTOMS: uncovered and no_symptoms,
        MessageKey.UNCOVERED_PLANT: uncovered,
        MessageKey.NO_SYMPTOMS_OUTSIDE_CLASS: uncertain and outside_health and no_symptoms,
        MessageKey.OUTSIDE_PLANT_DISEASED: outside_plant and plainly_sick,
        MessageKey.OUTSIDE_PLANT: outside_plant,
        MessageKey.UNFAMILIAR_PLANT_DISEASED: unfamiliar and plainly_sick,
        MessageKey.UNFAMILIAR_PLANT: unfamiliar,
        MessageKey.PLANT_MISMATCH_DISEASED: mismatch and plainly_sick,
        MessageKey.PLANT_MISMATCH: mismatch,
        MessageKey.HEALTHY: decision.verdict is Verdict.HEALTHY and plant_is_named,
        MessageKey.HEALTHY_PLANT_ASSUMED: decision.verdict is Verdict.HEALTHY,
        MessageKey.OUTSIDE_PROBLEM: diseased and outside_problem,
        MessageKey.UNFAMILIAR_SYMPTOMS: Reason.UNFAMILIAR_SYMPTOMS in reasons,
        MessageKey.DISEASE: diseased and sure and plant_is_named,
        MessageKey.DISEASE_PLANT_ASSUMED: diseased and sure,
        MessageKey.DISEASE_UNSURE: diseased and plant_is_named,
        MessageKey.DISEASE_UNSURE_PLANT_ASSUMED: diseased,
        MessageKey.POSSIBLE_OUTSIDE_PROBLEM: outside_problem,
        MessageKey.POSSIBLE_UNFAMILIAR_SYMPTOMS: unnamed_problem and not no_symptoms,
        MessageKey.POSSIBLE_EARLY_SYMPTOMS: Reason.POSSIBLE_EARLY_SYMPTOMS in reasons,
        MessageKey.NO_SYMPTOMS: classes.is_healthy[top],
        MessageKey.NO_SYMPTOMS_NO_HEALTHY_CLASS: no_symptoms and not classes.plant_has_healthy[top],
        MessageKey.PROBABLE_DISEASE: probably_sick and plant_is_named,
        MessageKey.PROBABLE_DISEASE_PLANT_ASSUMED: probably_sick,
        MessageKey.POSSIBLE_DISEASE: plant_is_named,
        MessageKey.POSSIBLE_DISEASE_PLANT_ASSUMED: True,
    }
    return next(key for key, applies in table.items() if applies)
