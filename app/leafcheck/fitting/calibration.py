"""The one way to calibrate, for training, `calibrate`, `learn` and saved scores.

A third of the photos fit the temperature, and the rest test the thresholds. Each candidate for a
threshold gets an exact bound on its error rate, and those bounds hold together with 90% confidence.
A threshold falls only as far as its bound meets the rate asked for, rises until the photos' own
mistakes meet it, and the bound where it stops is what is recorded.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic.alias_generators import to_camel

from leafcheck.confidence.params import CalibrationParams, Fit
from leafcheck.fitting.advice import LEAST_PHOTOS_TO_CALIBRATE
from leafcheck.fitting.dataset import Dataset, Integers, Mask
from leafcheck.fitting.scores import MIN_PHOTOS_A_KIND, fit_signal_weights, fit_temperature
from leafcheck.fitting.statistics import of_true_class
from leafcheck.fitting.thresholds import Evidence, choose_threshold, conformal_threshold

DEFAULT_ERROR_RATE = 0.05
_PARTS = 3
_LEAST_PHOTOS_A_SIDE = 5
_LEAST_PHOTOS_FOR_SETS = 100  # to replace a conformal threshold that was fitted before
# Per sick leaf, a missed disease may be only this share as common as a wrong high name.
_MISSED_DISEASE_SHARE = 0.2
_DEFAULTS = CalibrationParams()


@dataclass(frozen=True)
class Calibration:
    params: CalibrationParams  # with the record of this fit
    names: Evidence | None  # what the photos showed about diseases named with `high` confidence
    notes: list[str]  # what they couldn't show


def fitting_rows(labels: Integers) -> Mask:
    """The photos that may fit values: a fixed third of each label's. The others only test."""
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels))
    rows: Mask = np.argsort(order) % _PARTS == 0
    return rows


def calibrated(
    start: CalibrationParams,
    data: Dataset,
    source: str,
    error_rate: float = DEFAULT_ERROR_RATE,
    *,
    refit_signals: bool = False,
    only_stricter: bool = False,
) -> Calibration:
    """`data` has one row for each different leaf. `only_stricter` can only raise thresholds."""
    changes: dict[str, Any] = {}
    tests: dict[str, Evidence] = {}
    if obstacle := _obstacle(data):
        notes = [f"{obstacle} No value changed."]
    else:
        missing = _missing_side(data)
        notes = [_one_sided_note(missing)] if missing else []
        fitting, is_sample = fitting_rows(data.labels), not (missing or only_stricter)
        if is_sample and refit_signals:
            changes |= fit_signal_weights(data[fitting], start)
        if refit_signals and "scope_scores" not in changes:
            notes.append(_SCOPE_KEPT)
        if is_sample or not start.calibrated:
            scored = start.model_copy(update=changes)
            changes["temperature"] = fit_temperature(data[fitting & data.in_scope], scored)

        scaled, testing = start.model_copy(update=changes), data[~fitting]
        if missing != "sick":
            tests = _tested(scaled, testing, error_rate, may_relax=is_sample)
        changes |= {name: test.threshold for name, test in tests.items()}
        known = testing[testing.in_scope]
        if is_sample and len(known.labels) >= _LEAST_PHOTOS_FOR_SETS * start.calibrated:
            chances = of_true_class(known.beliefs(scaled).probabilities, known.labels)
            changes["plausible_threshold"] = conformal_threshold(chances)

    names = tests.get("confidence_high")
    record = Fit(
        source=source,
        photos=len(data.labels),
        mistakes=data.mistakes,
        asked_error_rate=error_rate,
        error_rate=names.bound if names and names.bound < 1 else None,
        fitted=[to_camel(name) for name, value in changes.items() if value != getattr(start, name)],
    )
    changes |= {"calibrated": start.calibrated or not obstacle}
    params = CalibrationParams(**dict(start) | changes | {"fitted_on": [*start.fitted_on, record]})
    return Calibration(params, names, notes)


def _tested(
    params: CalibrationParams, data: Dataset, error_rate: float, *, may_relax: bool
) -> dict[str, Evidence]:
    """Each kind of answer has its own threshold, and its own kind of mistake."""
    answers = data.answers(params.model_copy(update={"confidence_high_healthy": 0}))
    named, missed = answers.names_disease, data.sick & (answers.verdicts == "healthy")

    def floor(default: float) -> float:
        return max(default, params.confidence_medium) if may_relax else 1.0

    return {
        "confidence_high": choose_threshold(
            answers.adjusted[named],
            ~answers.right[named],
            error_rate,
            params.confidence_high,
            floor(_DEFAULTS.confidence_high),
        ),
        "confidence_high_healthy": choose_threshold(
            answers.adjusted,
            missed,
            _MISSED_DISEASE_SHARE * error_rate,
            params.confidence_high_healthy,
            floor(_DEFAULTS.confidence_high_healthy),
            out_of=int(data.sick.sum()),
        ),
    }


def _obstacle(data: Dataset) -> str:
    labels = data.labels[data.in_scope]
    if len(labels) < LEAST_PHOTOS_TO_CALIBRATE:
        return (
            f"Too few photos: {len(labels)} different ones in scope, and "
            f"{LEAST_PHOTOS_TO_CALIBRATE} are needed."
        )
    if (lacking := _LEAST_PHOTOS_A_SIDE - len(labels) + np.bincount(labels).max()) > 0:
        return (
            "Nearly all the photos have one label, so they can't show how often the model is "
            f"right. Add at least {lacking} with other labels."
        )
    return ""


def _missing_side(data: Dataset) -> str:
    """Among healthy leaves alone, every disease named is wrong, however good the model is."""
    is_healthy = data.classes.is_healthy
    if data.healthy.sum() < _LEAST_PHOTOS_A_SIDE and is_healthy.any():
        return "healthy"
    return "sick" if data.sick.sum() < _LEAST_PHOTOS_A_SIDE and not is_healthy.all() else ""


def _one_sided_note(side: str) -> str:
    return (
        f"With under {_LEAST_PHOTOS_A_SIDE} {side} leaves, no threshold was lowered, and the "
        f"values that need {side} leaves were kept. Add some."
    )


_SCOPE_KEPT = (
    f"The out-of-scope scores were kept: each needs {_PARTS * MIN_PHOTOS_A_KIND} photos of its "
    "own label (not_a_leaf, other_plant or other_disease), beside healthy and sick leaves."
)
