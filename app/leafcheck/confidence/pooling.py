"""Join several photos of one plant into one belief."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats, logits_of, softmax
from leafcheck.confidence.verdict import DOUBTFUL, UNUSABLE, Decision

_SAME_PHOTO_SIMILARITY = 0.95
_CLEAR_PLANT = 0.7


def rows_to_use(
    decisions: Sequence[Decision], disease: Floats, *, plant_is_named: bool
) -> list[int]:
    """The photos that have a say, from each one's own decision and chance of disease."""
    usable = [row for row, own in enumerate(decisions) if UNUSABLE.isdisjoint(own.reasons)]
    trusted = [row for row in usable if DOUBTFUL.isdisjoint(decisions[row].reasons)]
    # Among photos of an uncovered plant, the one that passes for a covered plant is the mistake.
    if not trusted or len(trusted) + plant_is_named <= len(usable) - len(trusted):
        return usable
    # Symptoms can make a leaf look unfamiliar: the only sick leaf must not be set aside.
    sick = disease >= 0.5
    return (
        trusted if sick[trusted].any() else [row for row in usable if row in trusted or sick[row]]
    )


def pool(photos: Belief, embeddings: Floats, params: CalibrationParams) -> Belief:
    """`photos` has one row for each row of `embeddings`."""
    if len(embeddings) == 1:
        return photos[0]
    shares = _distinct_shares(embeddings, params)
    # Each further photo is another chance that one is misnamed, so more doubt is needed.
    if _least_agreement(photos) * max(1, shares.sum() - 1) < params.disagreement_threshold:
        return replace(_mean(photos, shares).doubting_plant(0.5), photos_disagree=True)

    # A plant is sick if any leaf is, and its healthy leaves don't help to name the disease.
    sick = photos.disease >= params.diseased_threshold
    if sick.any():
        shares = shares * (photos.disease > params.healthy_threshold)
    mean = _mean(photos, shares)

    say = shares * (1 - photos.out_of_scope + 1e-6)
    distinct_photos = max(1.0, say.sum() ** 2 / (say**2 / np.maximum(shares, 1e-9)).sum())
    sharpening = distinct_photos**params.pooling_exponent
    agreed = softmax(np.average(logits_of(photos.served), 0, say) * sharpening)
    leaf = np.concatenate([mean.served.sum() * agreed, mean.leaf[len(agreed) :]])
    disease = photos.disease.max() if (photos.disease >= 0.5).any() else mean.disease
    return replace(mean, leaf=leaf, temperature=mean.temperature / sharpening).with_disease(disease)


def _distinct_shares(embeddings: Floats, params: CalibrationParams) -> Floats:
    """1 for a photo unlike the others, and 1/n for each of n copies."""
    unit = embeddings / np.maximum(np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-12)
    span = _SAME_PHOTO_SIMILARITY - params.duplicate_similarity
    sameness = np.clip((unit @ unit.T - params.duplicate_similarity) / span, 0, 1)
    shares: Floats = 1 / np.maximum(sameness.sum(axis=1), 1)
    return shares


def _mean(photos: Belief, weights: Floats) -> Belief:
    return replace(
        photos,
        leaf=np.average(photos.leaf, 0, weights),
        not_a_leaf=np.average(photos.not_a_leaf, 0, weights),
        poor_photo=np.average(photos.poor_photo, 0, weights),
        temperature=np.average(photos.temperature, 0, weights),
    )


def _least_agreement(photos: Belief) -> float:
    """The least chance that two photos, each clear about its plant, show the same one."""
    each = photos.classes.outcomes.totals(photos.leaf).sum(axis=-1)
    plants = np.column_stack([each[:, : len(photos.classes.plant_ids)], photos.other_plant])
    clear = plants[plants.max(axis=1) >= _CLEAR_PLANT]
    return float((clear @ clear.T).min(initial=1))
