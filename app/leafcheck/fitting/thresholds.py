"""What a sample of answers shows about a threshold. Answers pass from the threshold upwards."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, betaincinv

from leafcheck.confidence.scaling import Floats
from leafcheck.fitting.dataset import Integers, Mask

COVERAGE = 0.9
CONFIDENCE = 0.9
# Fixed before any photo is seen, so that their bounds hold whichever of them is chosen.
_CANDIDATES = (0.65, 0.7, 0.75, 0.8, 0.85, 0.88, 0.91, 0.94, 0.96, 0.98, 0.995, 1.0)
_RISK_OF_EACH = (1 - CONFIDENCE) / (len(_CANDIDATES) + 1)  # the one in force is a candidate too
_LEAST_MISTAKES = 4  # fewer may be bad luck, or slips in the labels


@dataclass(frozen=True)
class Evidence:
    threshold: float
    answers: int
    mistakes: int
    bound: float  # on the share of mistakes in further photos; 1 where the photos show none


def choose_threshold(
    scores: Floats,
    wrong: Mask,
    error_rate: float,
    current: float,
    floor: float,
    *,
    out_of: int | None = None,
) -> Evidence:
    """Lower `current` as far as a bound meets `error_rate`, or raise it until the mistakes do.

    Mistakes are a share of the answers that pass, or else of `out_of`. Over samples, the chance
    that the true share is above the bound is at most 1 − CONFIDENCE.
    """
    candidates = np.unique([current, *(one for one in _CANDIDATES if one >= min(floor, current))])
    passed = scores[:, None] >= candidates
    mistakes = passed[wrong].sum(axis=0)
    answers = passed.sum(axis=0) if out_of is None else np.full(len(candidates), out_of)
    bounds = _upper_bounds(mistakes, answers)

    at = int(np.searchsorted(candidates, current))
    if (bounds[:at] <= error_rate).any():
        at = int(np.argmax(bounds <= error_rate))
    elif mistakes[at] >= _LEAST_MISTAKES:
        while at < len(candidates) - 1 and mistakes[at] > error_rate * answers[at]:
            at += 1
    return Evidence(float(candidates[at]), int(answers[at]), int(mistakes[at]), float(bounds[at]))


def conformal_threshold(true_class_probabilities: Floats) -> float:
    """Split conformal prediction with the least ambiguous set-valued classifier's score."""
    count = len(true_class_probabilities)
    rank = math.ceil((count + 1) * COVERAGE)
    return float(np.sort(true_class_probabilities)[count - rank]) if rank <= count else 0.0


def answers_to_show(seen_rate: float, error_rate: float) -> int | None:
    """About how many answers, wrong at `seen_rate`, would give a bound within `error_rate`.

    >>> answers_to_show(0, 0.05), answers_to_show(0.05, 0.05)
    (95, None)
    """
    counts = np.arange(1, 5000)
    shown = bdtr(np.ceil(seen_rate * counts), counts, error_rate) <= _RISK_OF_EACH
    return int(counts[shown][0]) if shown.any() else None


def _upper_bounds(mistakes: Integers, answers: Integers) -> Floats:
    """Clopper and Pearson's."""
    right = answers - mistakes
    return np.where(right, betaincinv(mistakes + 1, np.maximum(right, 1), 1 - _RISK_OF_EACH), 1.0)
