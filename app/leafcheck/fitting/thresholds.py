"""What a sample of answers shows about a threshold. Answers pass from the threshold upwards."""

import math

import numpy as np
from scipy.special import bdtr, bdtrc

from leafcheck.confidence.scaling import Floats
from leafcheck.fitting.dataset import Integers, Mask

COVERAGE = 0.9
CONFIDENCE = 0.9
_STARTS = (1, 3, 9)  # as multiples of the fewest answers that could show anything


def safe_threshold(
    scores: Floats, wrong: Mask, error_rate: float, confidence: float = CONFIDENCE
) -> float | None:
    """The lowest threshold shown to keep the share of wrong answers within `error_rate`.

    Over samples, the chance of returning one that doesn't is at most 1 − `confidence`. Thresholds
    get an exact binomial test, from the top down, until one fails. So that one early mistake
    doesn't end the search, it has several starts, which share that chance.
    """
    thresholds, passed, mistakes = _tally(scores, wrong)
    plain_start = photos_to_show(0, error_rate, confidence)
    starts = [factor for factor in _STARTS if factor * plain_start <= len(scores)]
    if not starts:
        return None
    risk = (1 - confidence) / len(starts)
    shown = np.append(bdtr(mistakes, passed, error_rate) <= risk, False)
    fewest = photos_to_show(0, error_rate, 1 - risk)
    firsts = np.searchsorted(passed, np.minimum(np.multiply(starts, fewest), len(scores)))
    ends = [first + int(shown[first:].argmin()) - 1 for first in firsts if shown[first]]
    return float(thresholds[max(ends)]) if ends else None


def lowest_unrefuted_threshold(
    scores: Floats, wrong: Mask, error_rate: float, floor: float, confidence: float
) -> float:
    """The lowest threshold from `floor` that isn't shown to let too many wrong answers pass."""
    above = scores >= floor
    thresholds, passed, mistakes = _tally(scores[above], wrong[above])
    refuted = np.append(False, bdtrc(mistakes - 1, passed, error_rate) < 1 - confidence)
    first_left_out = np.flatnonzero(~refuted)[-1]
    if first_left_out == len(thresholds):
        return floor
    return min(1.0, float(thresholds[first_left_out]) + 1e-6)


def conformal_threshold(true_class_probabilities: Floats) -> float:
    """Split conformal prediction with the least ambiguous set-valued classifier's score."""
    count = len(true_class_probabilities)
    rank = math.ceil((count + 1) * COVERAGE)
    return float(np.sort(true_class_probabilities)[count - rank]) if rank <= count else 0.0


def quantile_interval(values: Floats, share: float, confidence: float) -> tuple[float, float]:
    """Bounds, each with that confidence, on the probability that `share` of `values` lie under."""
    count, ordered = len(values), np.concatenate([[0], np.sort(values), [1]])
    at_most = bdtr(np.arange(count + 1), count, share)
    low, high = np.searchsorted(at_most, [1 - confidence, confidence])
    return float(ordered[low]), float(ordered[high + 1])


def photos_to_show(seen_rate: float, error_rate: float, confidence: float = CONFIDENCE) -> int:
    """How many answers, wrong at `seen_rate`, would show on which side of `error_rate` they lie.

    >>> photos_to_show(0, 0.05)
    45
    """
    if not seen_rate:
        return math.ceil(math.log(1 - confidence) / math.log(1 - error_rate))
    counts = np.unique(np.geomspace(1, 100_000, 500).astype(np.int64))
    mistakes = seen_rate * counts
    chance = (
        bdtr(np.ceil(mistakes), counts, error_rate)
        if seen_rate < error_rate
        else bdtrc(np.floor(mistakes) - 1, counts, error_rate)
    )
    return int(counts[chance <= 1 - confidence].min(initial=counts[-1]))


def _tally(scores: Floats, wrong: Mask) -> tuple[Floats, Integers, Integers]:
    """Each distinct score, highest first, with how many answers pass it and how many are wrong."""
    thresholds, position, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    mistakes = np.bincount(position[wrong], minlength=len(thresholds))
    return -thresholds, counts.cumsum(), mistakes.cumsum()
