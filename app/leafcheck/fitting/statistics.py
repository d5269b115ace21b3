"""Measures of accuracy and calibration, with 95% intervals."""

import numpy as np
from scipy.sparse import csr_array

from leafcheck.confidence.scaling import Floats, logits_of
from leafcheck.fitting.dataset import Integers, Mask
from leafcheck.schema import Schema

BINS = 10
_RESAMPLES = 500
_Z = 1.959964


class Figure(Schema):
    value: float
    low: float
    high: float
    n: int


def rate(hits: Mask) -> Figure | None:
    """With Wilson's interval."""
    if not (count := len(hits)):
        return None
    share, pull = hits.mean(), _Z**2 / count
    middle = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Figure(value=share, low=max(0, middle - half), high=min(1, middle + half), n=count)


class Bootstrap:
    """Percentile intervals over resampled photos, with all the resamples measured at once."""

    def __init__(self, count: int) -> None:
        rng, self._count = np.random.default_rng(0), count
        # How often each photo is drawn. The first column is the sample itself.
        self._draws = np.ones((count, 1 + _RESAMPLES))
        for column in self._draws.T[1:]:
            column[:] = np.bincount(rng.integers(count, size=count), minlength=count)

    def mean(self, values: Floats | Integers) -> Figure:
        return self._figure(values @ self._draws / self._count)

    def calibration_error(self, confidence: Floats, right: Mask) -> Figure:
        return self._figure(_calibration_errors(confidence, right, self._draws))

    def macro_f1(self, labels: Integers, predicted: Integers) -> Figure:
        """Over the classes that the labels contain."""
        size, ones = max(labels.max(), predicted.max()) + 1, np.ones(self._count)
        hits, true, called = (
            _totals(keys, size, values, self._draws)
            for keys, values in ((labels, labels == predicted), (labels, ones), (predicted, ones))
        )
        return self._figure((2 * hits / np.maximum(true + called, 1)).mean(axis=0, where=true > 0))

    def _figure(self, values: Floats) -> Figure:
        low, high = np.percentile(values[1:], [2.5, 97.5])
        return Figure(value=values[0], low=low, high=high, n=self._count)


def confidence_bins(confidence: Floats) -> Integers:
    return np.minimum((confidence * BINS).astype(np.int64), BINS - 1)


def calibration_error(confidence: Floats, right: Mask) -> float:
    """ECE over ten equal bins.

    >>> round(calibration_error(np.array([0.9, 0.9]), np.array([True, False])), 3)
    0.4
    """
    return float(_calibration_errors(confidence, right, np.ones((len(right), 1)))[0])


def _calibration_errors(confidence: Floats, right: Mask, draws: Floats) -> Floats:
    gaps = _totals(confidence_bins(confidence), BINS, confidence - right, draws)
    errors: Floats = np.abs(gaps).sum(axis=0) / len(right)
    return errors


def _totals(keys: Integers, size: int, values: Floats | Mask, draws: Floats) -> Floats:
    """(keys, resamples): the sum of the values of the drawn photos that have each key."""
    totals: Floats = csr_array((values, (keys, np.arange(len(keys)))), (size, len(keys))) @ draws
    return totals


def of_true_class(probabilities: Floats, labels: Integers) -> Floats:
    return probabilities[np.arange(len(labels)), labels]


def log_losses(probabilities: Floats, labels: Integers) -> Floats:
    return -logits_of(of_true_class(probabilities, labels))


def brier_scores(probabilities: Floats, labels: Integers) -> Floats:
    scores: Floats = (probabilities**2).sum(axis=1) - 2 * of_true_class(probabilities, labels) + 1
    return scores
