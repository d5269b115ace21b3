"""Fit the label and verdict thresholds to error rates, and the conformal set to its coverage."""

import math

import numpy as np

from app.confidence.entropy import adjusted_confidence
from app.confidence.params import CalibrationParams
from app.confidence.scaling import Floats
from app.fitting.dataset import Dataset, Mask
from app.fitting.statistics import of_true_class

COVERAGE = 0.9
_MEDIUM_ERROR_RATE = 0.5
# Per sick leaf, a missed disease may be only this share as common as a wrong high answer.
_MISSED_DISEASE_SHARE = 0.2


def lowest_safe_threshold(
    scores: Floats, wrong: Mask, error_rate: float, floor: float
) -> float | None:
    """The lowest threshold from `floor` at which the answers that pass are wrong seldom enough.

    One extra mistake is always counted, so that a few lucky photos prove nothing.
    """
    order = np.argsort(scores)
    candidates = np.append(floor, np.unique(scores[scores > floor]))
    first = np.searchsorted(scores[order], candidates)
    mistakes = np.append(wrong[order][::-1].cumsum()[::-1], 0)[first]
    safe = candidates[(mistakes + 1) / (len(scores) - first + 1) <= error_rate]
    return float(safe[0]) if len(safe) else None


def conformal_threshold(true_class_probabilities: Floats) -> float:
    """Split conformal prediction with the least ambiguous set-valued classifier's score."""
    count = len(true_class_probabilities)
    rank = math.ceil((count + 1) * COVERAGE)
    return float(np.sort(true_class_probabilities)[count - rank]) if rank <= count else 0.0


def fit_thresholds(data: Dataset, params: CalibrationParams, error_rate: float) -> dict[str, float]:
    """None is ever laxer than its default. One that these photos can't inform is left out."""
    defaults, known = CalibrationParams(), data[data.in_scope]
    beliefs = known.beliefs(params)
    adjusted, top = (
        adjusted_confidence(beliefs.probabilities, params),
        beliefs.probabilities.argmax(axis=1),
    )
    wrong, looks_healthy = top != known.labels, data.classes.is_healthy[top]

    def threshold(scores: Floats, errors: Mask, rows: Mask, floor: float) -> float | None:
        if (rows.sum() + 1) * error_rate < 1:
            return None
        return lowest_safe_threshold(scores[rows], errors[rows], error_rate, floor) or 1.0

    high = threshold(adjusted, wrong, known.in_scope, defaults.confidence_high) or 1.0
    below = adjusted < high
    medium = lowest_safe_threshold(
        adjusted[below], wrong[below], _MEDIUM_ERROR_RATE, defaults.confidence_medium
    )
    high_healthy = threshold(
        adjusted, wrong, looks_healthy, max(high, defaults.confidence_high_healthy)
    )
    high_healthy = high_healthy or max(high, params.confidence_high_healthy)
    fitted = {
        "confidence_high": high,
        "confidence_high_healthy": high_healthy,
        "confidence_medium": medium
        or (high if wrong[below].any() else min(high, params.confidence_medium)),
    }
    if known.healthy.any() and known.sick.any():
        if diseased := threshold(
            beliefs.disease, known.healthy, known.in_scope, defaults.diseased_threshold
        ):
            fitted["diseased_threshold"] = diseased
        allowed_misses = int(_MISSED_DISEASE_SHARE * error_rate * (known.sick.sum() + 1)) - 1
        missed = np.sort(beliefs.disease[known.sick & looks_healthy & (adjusted >= high_healthy)])
        # With too few sick leaves to vouch for the rate, the threshold may only tighten.
        laxest = defaults.healthy_threshold if allowed_misses >= 0 else params.healthy_threshold
        fitted["healthy_threshold"] = float(missed[max(0, allowed_misses) :].min(initial=laxest))
    fitted["plausible_threshold"] = conformal_threshold(
        of_true_class(beliefs.probabilities, known.labels)
    )
    return fitted
