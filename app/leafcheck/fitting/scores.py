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

# For a score that isn't in force yet. Few signals each, so that a fit can't learn the quirks of the
# sources that it was given.
_DISEASE_SIGNALS = ("sick", "diseaseOdds")
_SCOPE_SIGNALS = {
    "not_a_leaf": ("notALeaf", "plantOdds"),
    "other_plant": ("otherPlant", "plantOdds"),
    "other_disease": ("otherDisease",),
}
# Uploads of each such kind for every in-scope one. A calibration set holds far more of them, and
# its own odds would make every ordinary answer underconfident.
_OUT_OF_SCOPE_ODDS = 0.04


def fit_temperature(data: Dataset, params: CalibrationParams) -> float:
    """Minimises the negative log-likelihood of the served distribution, on in-scope photos."""
    return temperature_evidence(data[data.in_scope], params)[0]


def temperature_evidence(
    known: Dataset, params: CalibrationParams, *, given_health: bool = False
) -> tuple[float, float]:
    """The likeliest temperature, and twice its log-likelihood ratio to the one in force.

    `given_health` takes it as known whether each leaf is healthy, for photos chosen by that.
    """
    among = known.classes.is_healthy == known.healthy[:, None] if given_health else None

    def loss(log_temperature: float) -> float:
        changed = params.model_copy(update={"temperature": np.exp(log_temperature)})
        probabilities = known.beliefs(changed).probabilities
        if among is not None:
            probabilities = probabilities / (probabilities.sum(1, where=among)[:, None] + 1e-300)
        return float(log_losses(probabilities, known.labels).sum())

    best = minimize_scalar(loss, bounds=np.log(TEMPERATURE_RANGE))
    return float(np.exp(best.x)), 2 * (loss(np.log(params.temperature)) - best.fun)


def fit_signal_weights(data: Dataset, params: CalibrationParams) -> dict[str, Any]:
    """New values for each score that has enough photos of every kind."""
    fitted: dict[str, Any] = {}
    signals = with_derived_signals(data.logits, data.signals, data.classes)
    kinds = np.maximum(data.labels - len(data.classes) + 1, 0)
    counts = np.bincount(kinds, minlength=1 + len(_SCOPE_SIGNALS))
    if counts.min() >= MIN_PHOTOS_A_KIND:
        in_force = (params.scope_scores or ScopeScores()).in_order()
        wanted = list(map(_weighed, in_force, _SCOPE_SIGNALS.values()))
        shifts = np.log(_OUT_OF_SCOPE_ODDS * counts[0] / counts[1:])
        scores = [
            LinearScore(bias=round(score.bias + shift, 4), weights=score.weights)
            for score, shift in zip(fit_logistic(signals, kinds, wanted), shifts, strict=True)
        ]
        fitted["scope_scores"] = ScopeScores(**dict(zip(_SCOPE_SIGNALS, scores, strict=True)))
    if "sick" in signals and min(data.sick.sum(), data.healthy.sum()) >= MIN_PHOTOS_A_KIND:
        judged = data.sick | data.healthy
        (fitted["disease_score"],) = fit_logistic(
            {name: values[judged] for name, values in signals.items()},
            data.sick[judged].astype(int),
            [_weighed(params.disease_score, _DISEASE_SIGNALS)],
        )
    if params.temperature_weights:
        scored = params.model_copy(update=fitted)
        fitted["temperature_weights"] = _temperature_weights(data[data.in_scope], scored)
    return fitted


def _weighed(score: LinearScore | None, otherwise: Sequence[str]) -> Sequence[str]:
    return list(score.weights) if score else otherwise


def _temperature_weights(known: Dataset, params: CalibrationParams) -> dict[str, float]:
    """A ridge penalty pulls them, and a temperature fitted beside them, to the values in force."""
    in_force = params.temperature_weights
    start = np.array([np.log(params.temperature), *in_force.values()])

    def cost(values: np.ndarray) -> float:
        weights = dict(zip(in_force, values[1:], strict=True))
        changes = {"temperature": np.exp(values[0]), "temperature_weights": weights}
        probabilities = known.beliefs(params.model_copy(update=changes)).probabilities
        penalty = np.square(values - start).sum()
        return float(log_losses(probabilities, known.labels).sum() + penalty) / len(known.labels)

    best = minimize(cost, start, method="L-BFGS-B").x
    return dict(zip(in_force, best[1:].round(4).tolist(), strict=True))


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
