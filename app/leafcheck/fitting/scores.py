"""Fit the temperature, and the weights that a calibration gives to a photo's signals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from leafcheck.confidence.params import CalibrationParams, LinearScore, ScopeScores
from leafcheck.confidence.scaling import Floats, softmax
from leafcheck.confidence.signals import with_derived_signals
from leafcheck.fitting.dataset import Dataset, Integers
from leafcheck.fitting.statistics import log_losses

TEMPERATURE_RANGE = (0.25, 20.0)
MIN_PHOTOS_A_KIND = 20
_DEVIANCE = 6.63  # a likelihood ratio test at 99%

# For a score that isn't in force yet. Few signals each, so that a fit can't learn the quirks of the
# sources that it was given.
_SCOPE_SIGNALS = {
    "not_a_leaf": ("notALeaf", "plantOdds"),
    "other_plant": ("otherPlant", "plantOdds"),
    "other_disease": ("otherDisease",),
}
# Uploads of each such kind for every in-scope one. A calibration set holds far more of them, and
# its own odds would make every ordinary answer underconfident.
_OUT_OF_SCOPE_ODDS = 0.1


def fit_temperature(known: Dataset, params: CalibrationParams) -> float:
    """The likeliest one for these in-scope photos. One that was fitted before needs evidence."""

    def loss(log_temperature: float) -> float:
        changed = params.model_copy(update={"temperature": np.exp(log_temperature)})
        return float(log_losses(known.beliefs(changed).probabilities, known.labels).sum())

    best, current = minimize_scalar(loss, bounds=np.log(TEMPERATURE_RANGE)), params.temperature
    deviance, needed = 2 * (loss(np.log(current)) - best.fun), _DEVIANCE * params.calibrated
    if deviance <= needed:
        return current
    # Evidence that just suffices moves it hardly at all, and overwhelming evidence all the way.
    return float(current * (np.exp(best.x) / current) ** (1 - needed / deviance))


def fit_signal_weights(data: Dataset, params: CalibrationParams) -> dict[str, Any]:
    """New values for each score that has enough photos. The others stay as they are."""
    fitted: dict[str, Any] = {}
    signals = with_derived_signals(data.logits, data.signals, data.classes)
    kinds = np.maximum(data.labels - len(data.classes) + 1, 0)
    counts = np.bincount(kinds, minlength=1 + len(_SCOPE_SIGNALS))
    enough = np.flatnonzero(counts >= MIN_PHOTOS_A_KIND)
    if len(enough) > 1 and enough[0] == 0:
        in_force, rows = params.scope_scores or ScopeScores(), np.isin(kinds, enough)
        names = [list(_SCOPE_SIGNALS)[kind - 1] for kind in enough[1:]]
        scores = fit_logistic(
            {name: values[rows] for name, values in signals.items()},
            np.searchsorted(enough, kinds[rows]),
            [_weighed(getattr(in_force, name), _SCOPE_SIGNALS[name]) for name in names],
        )
        shifts = np.log(_OUT_OF_SCOPE_ODDS * counts[0] / counts[enough[1:]])
        fitted["scope_scores"] = in_force.model_copy(
            update={
                name: LinearScore(bias=round(score.bias + shift, 4), weights=score.weights)
                for name, score, shift in zip(names, scores, shifts, strict=True)
            }
        )
    if params.disease_score and min(data.sick.sum(), data.healthy.sum()) >= MIN_PHOTOS_A_KIND:
        judged = data.sick | data.healthy
        (fitted["disease_score"],) = fit_logistic(
            {name: values[judged] for name, values in signals.items()},
            data.sick[judged].astype(int),
            [list(params.disease_score.weights)],
        )
    return fitted


def _weighed(score: LinearScore | None, otherwise: Sequence[str]) -> Sequence[str]:
    return list(score.weights) if score else otherwise


def fit_logistic(
    signals: Mapping[str, Floats], kinds: Integers, wanted: Sequence[Sequence[str]]
) -> list[LinearScore]:
    """Ridge logistic regression of kinds 1, 2, … against kind 0, each on its own signals."""
    names = sorted(set().union(*wanted) & set(signals))
    values = np.column_stack([signals[name] for name in names])
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-6
    design = np.column_stack([(values - mean) / spread, np.ones(len(values))])
    allowed = np.array([[name in own for name in names] + [True] for own in wanted])
    ridge = np.append(np.ones(len(names)), 0)

    def cost_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(allowed.shape)
        probabilities = softmax(np.pad(design @ weights.T, ((0, 0), (1, 0))))
        errors = probabilities - np.eye(len(wanted) + 1)[kinds]
        cost = log_losses(probabilities, kinds).sum() + (ridge * weights**2).sum() / 2
        return cost, ((errors[:, 1:].T @ design + ridge * weights) * allowed).ravel()

    best = minimize(cost_and_slope, np.zeros(allowed.size), jac=True, method="L-BFGS-B").x
    return [
        LinearScore(
            bias=round(row[-1] - row[:-1] @ (mean / spread), 4),
            weights={
                name: round(w, 4) for name, w in zip(names, row[:-1] / spread, strict=True) if w
            },
        )
        for row in best.reshape(allowed.shape)
    ]
