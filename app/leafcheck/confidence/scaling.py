"""Temperature-scaled softmax. Classes lie along the last axis."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
_SMALLEST_PROBABILITY = 1e-38  # about where float32 underflows


def softmax(logits: ArrayLike, temperature: ArrayLike = 1.0) -> Floats:
    """`temperature` is one number, or one for each row.

    >>> softmax([0.0, np.log(9)], temperature=2).round(2).tolist()
    [0.25, 0.75]
    """
    scaled = np.asarray(logits, np.float64) / np.asarray(temperature)[..., None]
    weights = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
    probabilities: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return probabilities


def log_sum_exp(logits: Floats) -> Floats:
    total: Floats = np.logaddexp.reduce(logits, axis=-1)
    return total


def logits_of(probabilities: ArrayLike) -> Floats:
    return np.log(np.maximum(np.asarray(probabilities, np.float64), _SMALLEST_PROBABILITY))


def are_probabilities(rows: Floats) -> bool:
    """Rather than logits, which hardly ever sum to 1 with none below 0."""
    return bool((rows >= 0).all() and np.allclose(rows.sum(axis=-1), 1, atol=0.02))


def sigmoid(odds: ArrayLike) -> Floats:
    return 0.5 + 0.5 * np.tanh(np.asarray(odds, np.float64) / 2)


def log_odds(probability: ArrayLike, margin: float = 1e-6) -> Floats:
    bounded = np.clip(np.asarray(probability, np.float64), margin, 1 - margin)
    odds: Floats = np.log(bounded / (1 - bounded))
    return odds
