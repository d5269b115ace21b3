"""The words of each message: what was found, then what to do."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.verdict import UNUSABLE, Reason
from leafcheck.taxonomy.classes import LeafClass
from leafcheck.taxonomy.labels import ClassInfo
from leafcheck.text.languages import Language, _
from leafcheck.text.names import plant_name, title
from leafcheck.text.situations import MessageKey as Key

_RIVAL_SHARE = 0.2

_DISEASED = _("The leaf looks diseased.")
_PROBABLY = _("Uncertain, but the leaf is probably diseased.")
_POSSIBLY = _("Uncertain — the leaf could be healthy, or have: {candidates}.")
_POSSIBLY_OTHER = _("Uncertain — the leaf may have a problem that this model doesn't diagnose.")
_NO_SIGN = _("No sign of disease.")
_NAMED = _("{title}.")
_LIKELIEST = _("Likeliest: {candidates}.")
_ASSUMED = _("This assumes that the plant is {plant}: check that before you act.")
_UNFAMILIAR = _("This doesn't look like a covered plant.")
_COVERED = _("If it is one, try a closer photo of a single leaf. Covered: {plants}.")
_MISMATCH = _("The leaf doesn't look like the plant you named.")
_CHECK_PLANT = _("Check which plant it is, and name that one.")
_UNCOVERED = _("This model doesn't name the diseases of that plant.")
_LOOK_ALIKES = _("A problem that this model doesn't cover can look the same.")
_ANY_PLANT = _("Whatever the plant, the leaf looks diseased.")
_RESEMBLES = _("Closest resemblance, not a diagnosis: {resemblance}.")
_CLINIC = _("Show it to a local plant clinic or extension service.")
_MORE_PHOTOS = _("Add close photos of other affected leaves.")
_STILL_GREEN = _("If the leaf is dead and dry, choose one that is still partly green.")
_NAME_PLANT = _("The plant is a guess from the photo: name it, if you know it.")
_WORST_LEAF = _("If the plant seems unwell, photograph its worst leaf close up.")

SENTENCES = {
    Key.NOT_A_LEAF: (
        _("This doesn't look like a leaf."),
        _("Photograph one leaf so that it fills most of the frame."),
        _STILL_GREEN,
    ),
    Key.POOR_PHOTO: (
        _("The photo is too blurred, dark, colourless or compressed to judge."),
        _("Retake it in daylight, in colour and with no filter. Hold still, and tap to focus."),
        _STILL_GREEN,
    ),
    Key.PHOTOS_DISAGREE: (
        _("The photos seem to show different plants. Send each plant's photos separately."),
    ),
    Key.UNCOVERED_PLANT_DISEASED: (_DISEASED, _UNCOVERED, _CLINIC),
    Key.UNCOVERED_PLANT_NO_SYMPTOMS: (_NO_SIGN, _UNCOVERED, _WORST_LEAF),
    Key.UNCOVERED_PLANT: (_("Uncertain — the leaf may be diseased."), _UNCOVERED, _WORST_LEAF),
    Key.NO_SYMPTOMS_OUTSIDE_CLASS: (_NO_SIGN, _RESEMBLES, _WORST_LEAF),
    Key.OUTSIDE_PLANT_DISEASED: (_UNFAMILIAR, _ANY_PLANT, _RESEMBLES, _CLINIC),
    Key.OUTSIDE_PLANT: (_UNFAMILIAR, _COVERED, _RESEMBLES),
    Key.UNFAMILIAR_PLANT_DISEASED: (_UNFAMILIAR, _COVERED, _ANY_PLANT, _CLINIC),
    Key.UNFAMILIAR_PLANT: (_UNFAMILIAR, _COVERED),
    Key.PLANT_MISMATCH_DISEASED: (_MISMATCH, _ANY_PLANT, _CHECK_PLANT),
    Key.PLANT_MISMATCH: (_MISMATCH, _CHECK_PLANT),
    Key.HEALTHY: (_("No disease detected on this {plant} leaf."),),
    Key.HEALTHY_PLANT_ASSUMED: (_("No disease detected on this leaf, which looks like {plant}."),),
    Key.OUTSIDE_PROBLEM: (
        _("The leaf looks diseased or damaged, by something that this model doesn't diagnose."),
        _RESEMBLES,
        _CLINIC,
    ),
    Key.UNFAMILIAR_SYMPTOMS: (
        _("The leaf looks diseased, but the symptoms are unfamiliar."),
        _CLINIC,
    ),
    Key.DISEASE: (_NAMED, _LOOK_ALIKES),
    Key.DISEASE_PLANT_ASSUMED: (_NAMED, _ASSUMED),
    Key.DISEASE_UNSURE: (_DISEASED, _LIKELIEST, _MORE_PHOTOS),
    Key.DISEASE_UNSURE_PLANT_ASSUMED: (_DISEASED, _LIKELIEST, _MORE_PHOTOS, _NAME_PLANT),
    Key.POSSIBLE_OUTSIDE_PROBLEM: (_POSSIBLY_OTHER, _RESEMBLES, _WORST_LEAF),
    Key.POSSIBLE_UNFAMILIAR_SYMPTOMS: (_POSSIBLY_OTHER, _WORST_LEAF),
    Key.POSSIBLE_EARLY_SYMPTOMS: (
        _("Uncertain — may have early symptoms."),
        _("Check both sides of the leaf, and photograph it again in a few days."),
    ),
    Key.NO_SYMPTOMS: (
        _NO_SIGN,
        _("The model doesn't recognise this leaf well enough to call it healthy."),
        _WORST_LEAF,
    ),
    Key.NO_SYMPTOMS_NO_HEALTHY_CLASS: (
        _NO_SIGN,
        _("The model has no class for healthy {plant}, so its top match is no diagnosis."),
        _WORST_LEAF,
    ),
    Key.PROBABLE_DISEASE: (_PROBABLY, _LIKELIEST, _MORE_PHOTOS),
    Key.PROBABLE_DISEASE_PLANT_ASSUMED: (_PROBABLY, _LIKELIEST, _MORE_PHOTOS, _NAME_PLANT),
    Key.POSSIBLE_DISEASE: (_POSSIBLY, _WORST_LEAF),
    Key.POSSIBLE_DISEASE_PLANT_ASSUMED: (_POSSIBLY, _WORST_LEAF, _NAME_PLANT),
}
_UNCLEAR_PHOTOS = _("Set aside, as no clear leaf is shown: {names}.")
_DOUBTFUL_PHOTOS = _("Set aside, as the plant is in doubt: {names}.")


def message(key: Key, belief: Belief, outside: ClassInfo | None, language: Language) -> str:
    top = belief.classes[int(belief.served.argmax())]
    values = {
        "title": title(top, language),
        "plant": plant_name(top.plant_id, language),
        "plants": ", ".join(sorted(plant_name(id_, language) for id_ in belief.classes.plant_ids)),
        "candidates": language.either(title(leaf, language) for leaf in _candidates(belief)),
        "resemblance": title(outside, language) if outside else "",
    }
    return " ".join(language.say(sentence, **values) for sentence in SENTENCES[key])


def set_aside_notes(
    filenames: Sequence[str], set_aside: dict[int, list[Reason]], language: Language
) -> list[str]:
    """`set_aside` has the reasons of each such photo, by its position in `filenames`."""
    counts = Counter(filenames)
    names: dict[str, list[str]] = {}
    for row, reasons in set_aside.items():
        name = filenames[row]
        sentence = _DOUBTFUL_PHOTOS if UNUSABLE.isdisjoint(reasons) else _UNCLEAR_PHOTOS
        is_telling = name and counts[name] == 1  # phones call every photo image.jpg
        names.setdefault(sentence, []).append(name if is_telling else f"#{row + 1} {name}".strip())
    return [language.say(sentence, names=", ".join(own)) for sentence, own in names.items()]


def _candidates(belief: Belief) -> list[LeafClass]:
    # Before flattening, which would give a share to the diseases of plants that were ruled out.
    diseases = np.where(belief.classes.is_healthy, 0, belief.served)
    likeliest = np.argsort(-diseases, kind="stable")[:3]
    rivals = likeliest[diseases[likeliest] > _RIVAL_SHARE * diseases.max()]
    return [belief.classes[index] for index in rivals]
