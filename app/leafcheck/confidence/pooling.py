"""Join several photos of one plant into one belief."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats, logits_of, softmax
from leafcheck.confidence.verdict import DOUBTFUL, UNUSABLE, Decision, unserved_health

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
        return replace(_mean(photos, shares), disagreement=np.array(0.5))

    # A plant is sick if any leaf is, and its healthy leaves don't help to name the disease.
    sick = photos.disease >= params.diseased_threshold
    if sick.any():
        shares = shares * (photos.disease > params.healthy_threshold)
    mean = _mean(photos, shares)

    say = shares * (1 - photos.out_of_scope + 1e-6)
    distinct_photos = max(1.0, say.sum() ** 2 / (say**2 / np.maximum(shares, 1e-9)).sum())
    sharpening = distinct_photos**params.pooling_exponent
    in_scope = softmax(np.average(logits_of(photos.in_scope), 0, say) * sharpening)
    disease = photos.disease.max() if (photos.disease >= 0.5).any() else mean.disease
    return replace(
        mean, in_scope=in_scope, disease=disease, temperature=mean.temperature / sharpening
    )


def _distinct_shares(embeddings: Floats, params: CalibrationParams) -> Floats:
    """1 for a photo unlike the others, and 1/n for each of n copies."""
    unit = embeddings / np.maximum(np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-12)
    span = _SAME_PHOTO_SIMILARITY - params.duplicate_similarity
    sameness = np.clip((unit @ unit.T - params.duplicate_similarity) / span, 0, 1)
    shares: Floats = 1 / np.maximum(sameness.sum(axis=1), 1)
    return shares


def _mean(photos: Belief, weights: Floats) -> Belief:
    return photos.mapped(lambda column: np.average(column, 0, weights))


def _least_agreement(photos: Belief) -> float:
    """The least chance that two photos, each clear about its plant, show the same one."""
    covered = (photos.in_scope @ photos.classes.plant_classes.T) * (1 - photos.other_plant[:, None])
    healthy = unserved_health(photos)
    plants = np.column_stack([covered + healthy, photos.other_plant - healthy.sum(axis=1)])
    clear = plants[plants.max(axis=1) >= _CLEAR_PLANT]
    return float((clear @ clear.T).min(initial=1))
