"""What `leafcheck learn` adds to a model: a second opinion on photos that are like the farm's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafcheck.confidence.belief import calibrate
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats, log_odds, logits_of, sigmoid, softmax
from leafcheck.confidence.signals import Signals
from leafcheck.model.classes import Classes, class_named
from leafcheck.model.labels import KINDS

Vectors = NDArray[np.float32]  # rows of unit length

# Learnt folders depend on these: a change needs a new format version.
_NEIGHBOURS = 3
_GATE_SOFTNESS = 0.05
_LEAST_CHANCE = 1e-3  # where every class starts, however sure the base model is of another
_SUREST_DISEASE = 1e-4


def unit(embeddings: NDArray[Any]) -> Vectors:
    wide = embeddings.astype(np.float64)
    lengths = np.maximum(np.linalg.norm(wide, axis=-1, keepdims=True), 1e-12)
    return np.asarray(wide / lengths, np.float32)


def distances(these: Vectors, those: Vectors) -> Vectors:
    # A matrix product would wake BLAS's threads, which then spin on the server's cores.
    cosines = np.vecdot(these, those)[None] if len(these) == 1 else these @ those.T
    return np.asarray(np.maximum(1 - cosines, 1e-6), np.float32)


def nearness(apart: Vectors) -> Floats:
    """Each row's mean distance to its nearest few."""
    count = min(_NEIGHBOURS, apart.shape[1])
    mean: Floats = np.partition(apart, count - 1, axis=1)[:, :count].mean(axis=1, dtype=np.float64)
    return mean


@dataclass(frozen=True)
class Opinion:
    """One row a photo."""

    chances: Floats  # of each of Classes.scored; they sum to 1
    disease: Floats

    def __getitem__(self, rows: NDArray[Any]) -> "Opinion":
        return Opinion(self.chances[rows], self.disease[rows])

    @property
    def disease_odds(self) -> Floats:
        return log_odds(self.disease, _SUREST_DISEASE)

    def sureness(self, classes: Classes) -> Floats:
        """The chance of the likeliest served class."""
        chance: Floats = self.chances[:, : len(classes)].max(axis=1)
        return chance

    def as_outputs(self, signals: Signals) -> tuple[Floats, dict[str, Floats]]:
        """Logits and signals that say the same, under `as_learnt`'s calibration."""
        kept = {"damage": signals["damage"]} if "damage" in signals else {}
        return logits_of(self.chances), {"sick": self.disease_odds, **kept}


class Baseline:
    """The base model's calibrated opinion, over its own classes and the added ones."""

    def __init__(self, base: Classes, params: CalibrationParams, added: Iterable[str]) -> None:
        wanted = (*base.scored[: len(base)], *(class_named(name, base) for name in added))
        served = {info.class_name: info for info in wanted if info.is_named}
        rest = {info.class_name: info for info in (*KINDS, *base.outside, *wanted)}
        self.classes = Classes(
            list(served.values()), [info for name, info in rest.items() if name not in served]
        )
        self.columns = {info.class_name: at for at, info in enumerate(self.classes.scored)}
        self._base, self._params = base, params
        self._of_base, self._of_kinds = (
            np.array([self.columns[info.class_name] for info in infos])
            for infos in (base.scored, KINDS)
        )
        self._kind_of_outside = np.eye(len(KINDS))[base.outside_kinds]

    def opinion(self, logits: Floats, signals: Signals) -> Opinion:
        belief = calibrate(logits, signals, self._params, self._base)
        kinds = np.column_stack([belief.not_a_leaf, belief.other_plant, belief.other_disease])
        served = belief.in_scope * np.maximum(1 - kinds.sum(axis=1, keepdims=True), 0)
        chances = np.zeros((len(logits), len(self.columns)))
        chances[:, self._of_base] = np.hstack([served, belief.outside])
        chances[:, self._of_kinds] += np.maximum(kinds - belief.outside @ self._kind_of_outside, 0)
        return Opinion(chances, belief.disease)


@dataclass(frozen=True)
class Farm:
    """A kernel classifier on the embedding, and a gate that says on which photos it is heard."""

    centres: Vectors  # the farm's photos
    weights: Vectors  # (centres, taught)
    taught: NDArray[np.int64]  # positions in Classes.scored
    width: float
    trust: float  # the power to which the base model's chances count
    temperature: float
    reach: float  # how far from the farm's photos the gate closes
    wariness: float  # how much the log of that shrinks where the base model is certain
    rivals: Vectors  # the base model's examples of the other classes
    gate_weights: Vectors  # (centres and rivals,): log-odds that a photo is like the centres
    gate_bias: float
    healthy_slack: float  # how far the log-odds of disease may fall below the base model's
    sick_slack: float  # and rise above

    def opinion(self, base: Opinion, embeddings: Vectors, classes: Classes) -> Opinion:
        apart = distances(embeddings, self.centres)
        own = softmax(self.scores(base, apart), self.temperature)
        undecided = own @ ~(classes.shows_disease | classes.shows_health)
        # The farm's labels may not cover every disease, so the base model's eye for symptoms stays.
        disease = sigmoid(
            np.clip(
                log_odds(own @ classes.shows_disease + undecided * base.disease),
                base.disease_odds - self.healthy_slack,
                base.disease_odds + self.sick_slack,
            )
        )
        within = np.log(self.reach / nearness(apart)) - self.wariness * base.sureness(classes)
        likeness = kernel(np.hstack([apart, distances(embeddings, self.rivals)]), self.width)
        say = sigmoid(within / _GATE_SOFTNESS) * sigmoid(
            likeness @ self.gate_weights + self.gate_bias
        )
        return Opinion(
            base.chances + say[:, None] * (own - base.chances),
            base.disease + say * (disease - base.disease),
        )

    def scores(self, base: Opinion, apart: Vectors) -> Floats:
        """Of each class, for photos at these distances from the centres."""
        scores = starting_scores(base, self.trust)
        scores[:, self.taught] += kernel(apart, self.width) @ self.weights
        return scores


def starting_scores(base: Opinion, trust: float) -> Floats:
    return trust * np.log(base.chances + _LEAST_CHANCE)


def kernel(apart: Vectors, width: float) -> Vectors:
    return np.asarray(np.exp(apart / -width), np.float32)
