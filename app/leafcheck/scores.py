"""Calibrated confidence for any classifier's saved scores, with no model to load."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leafcheck.confidence.entropy import adjusted_confidence, confidence_label, entropy
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats, are_probabilities, logits_of
from leafcheck.confidence.weighing import calibrate as weigh
from leafcheck.errors import InputError
from leafcheck.fitting.calibration import DEFAULT_ERROR_RATE, calibrated
from leafcheck.fitting.dataset import Dataset
from leafcheck.taxonomy.classes import USUAL_ORDER, Classes
from leafcheck.taxonomy.labels import describe


@dataclass(frozen=True)
class Calibrated:
    """As `confidence` in a diagnosis: plain values for one row, or an array of each for many."""

    raw: Any
    adjusted: Any
    label: Any
    entropy: Any
    class_index: Any
    probabilities: Floats

    def __getitem__(self, row: int) -> "Calibrated":
        *numbers, probabilities = (getattr(self, one.name)[row] for one in fields(self))
        raw, adjusted, label, nats, class_index = (number.item() for number in numbers)
        return Calibrated(raw, adjusted, label, nats, class_index, probabilities)


def calibrate(
    scores: ArrayLike,
    params: CalibrationParams | None = None,
    *,
    class_names: Sequence[str] | None = None,
) -> Calibrated:
    """`scores` are logits or probabilities, in one row or many.

    `class_names` say which columns are healthy. Without them, 38 columns are PlantVillage's.
    """
    logits, params = _logits(scores), params or CalibrationParams()
    classes = _classes(class_names, logits.shape[1])
    beliefs = weigh(logits, {}, params, classes)
    probabilities, top = beliefs.probabilities, beliefs.served.argmax(axis=1)
    adjusted = adjusted_confidence(probabilities, params)
    pairs = zip(adjusted.tolist(), classes.is_healthy[top].tolist(), strict=True)
    labels = np.array([confidence_label(*pair, params).value for pair in pairs])
    raw = probabilities.max(axis=1)
    rows = Calibrated(raw, adjusted, labels, entropy(probabilities), top, probabilities)
    return rows[0] if np.ndim(scores) == 1 else rows


def fit_calibration(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    class_names: Sequence[str] | None = None,
    error_rate: float = DEFAULT_ERROR_RATE,
) -> CalibrationParams:
    """`labels` holds each row's right column. The rows must be photos that the model never saw."""
    logits, columns = _logits(scores), np.asarray(labels)
    if columns.shape != logits.shape[:1] or not np.isin(columns, range(logits.shape[1])).all():
        raise InputError(
            f"There must be one label for each of the {len(logits)} rows: the index of its right "
            f"column, from 0 to {logits.shape[1] - 1}."
        )
    if not 0 < error_rate <= 0.5:
        raise InputError("The error rate must be above 0, and at most 0.5.")
    data = Dataset(_classes(class_names, logits.shape[1]), columns.astype(np.int64), logits, {})
    fit = calibrated(CalibrationParams(), data, "scores", error_rate)
    if not fit.params.calibrated:
        raise InputError(*fit.notes)
    return fit.params


def _logits(scores: ArrayLike) -> Floats:
    try:
        rows = np.atleast_2d(np.asarray(scores, np.float64))
    except (TypeError, ValueError) as error:
        raise InputError(f"The scores aren't rows of numbers: {error}") from error
    if rows.ndim != 2 or not len(rows) or rows.shape[1] < 2 or not np.isfinite(rows).all():
        raise InputError("The scores must be one row or many, of two or more finite numbers each.")
    return logits_of(rows) if are_probabilities(rows) else rows


def _classes(names: Sequence[str] | None, count: int) -> Classes:
    if names is None:
        names = USUAL_ORDER if count == len(USUAL_ORDER) else [f"class {n}" for n in range(count)]
    if len(names) != count:
        raise InputError(f"There are {len(names)} class names for {count} columns of scores.")
    infos = [describe(name, "plant") for name in names]
    if catch_alls := [info.class_name for info in infos if not info.is_named]:
        raise InputError(
            f"{catch_alls[0]} names no one class; serve the model to use such classes."
        )
    return Classes(infos, first=())
