"""Fit the temperature, and the weights that a calibration gives to a photo's signals."""

from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from app.confidence.params import CalibrationParams, LinearScore, ScopeScores
from app.confidence.scaling import softmax
from app.confidence.signals import with_derived_signals
from app.fitting.dataset import Dataset, Integers
from app.fitting.statistics import log_losses

TEMPERATURE_RANGE = (0.25, 20.0)
MIN_PHOTOS_A_KIND = 20

# Few signals each, so that a fit can't learn the quirks of the sources that it was given.
_TEMPERATURE_SIGNALS = ("lab", "damage", "novelty")
_DISEASE_SIGNALS = ("sick", "diseaseOdds")
_SCOPE_SIGNALS = {
    "not_a_leaf": ("notALeaf", "novelty", "plantOdds"),
    "other_plant": ("otherPlant", "misfit"),
    "other_disease": ("otherDisease", "misfit", "unproven"),
}
# Uploads of each such kind for every in-scope one. A calibration set holds far more of them, and
# its own odds would make every ordinary answer underconfident.
_OUT_OF_SCOPE_ODDS = 0.04


def fit_temperature(data: Dataset, params: CalibrationParams) -> float:
    """Minimises the negative log-likelihood of the served distribution, on in-scope photos."""
    known = data[data.in_scope]
    best = minimize_scalar(
        lambda log_t: _log_loss(known, params, temperature=np.exp(log_t)),
        bounds=np.log(TEMPERATURE_RANGE),
    )
    return float(np.exp(best.x))


def fit_signal_weights(data: Dataset, params: CalibrationParams) -> dict[str, Any]:
    """New values for each score that has enough photos of every kind."""
    fitted: dict[str, Any] = {}
    kinds = np.maximum(data.labels - len(data.classes) + 1, 0)
    counts = np.bincount(kinds, minlength=1 + len(_SCOPE_SIGNALS))
    if counts.min() >= MIN_PHOTOS_A_KIND:
        shifts = np.log(_OUT_OF_SCOPE_ODDS * counts[0] / counts[1:])
        scores = [
            LinearScore(bias=round(score.bias + shift, 4), weights=score.weights)
            for score, shift in zip(
                _logistic(data, kinds, list(_SCOPE_SIGNALS.values())), shifts, strict=True
            )
        ]
        fitted["scope_scores"] = ScopeScores(**dict(zip(_SCOPE_SIGNALS, scores, strict=True)))
    if "sick" in data.signals and min(data.sick.sum(), data.healthy.sum()) >= MIN_PHOTOS_A_KIND:
        judged = data[data.sick | data.healthy]
        (fitted["disease_score"],) = _logistic(judged, judged.sick.astype(int), [_DISEASE_SIGNALS])

    names = [name for name in _TEMPERATURE_SIGNALS if name in data.signals]
    known, params = data[data.in_scope], params.model_copy(update=fitted)

    def cost(values: np.ndarray) -> float:
        weights = dict(zip(names, values[1:], strict=True))
        loss = _log_loss(known, params, temperature=np.exp(values[0]), temperature_weights=weights)
        return loss + float(values[1:] @ values[1:]) / len(known.labels)

    if names:
        best = minimize(cost, np.zeros(1 + len(names)), method="L-BFGS-B").x
        fitted["temperature_weights"] = dict(zip(names, best[1:].round(4).tolist(), strict=True))
    return fitted


def _log_loss(known: Dataset, params: CalibrationParams, **changes: Any) -> float:
    probabilities = known.beliefs(params.model_copy(update=changes)).probabilities
    return float(log_losses(probabilities, known.labels).mean())


def _logistic(data: Dataset, kinds: Integers, wanted: list[tuple[str, ...]]) -> list[LinearScore]:
    """Ridge logistic regression of kinds 1, 2, … against kind 0, each on its own signals."""
    signals = with_derived_signals(data.logits, data.signals, data.classes)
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
