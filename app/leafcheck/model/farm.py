"""What `leafcheck learn` adds to a model: a second opinion on photos that are like the farm's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats, log_odds, logits_of, sigmoid, softmax
from leafcheck.confidence.signals import Signals
from leafcheck.confidence.weighing import Weighed
from leafcheck.taxonomy.classes import Classes, class_named
from leafcheck.taxonomy.labels import KINDS, NOT_A_LEAF

Vectors = NDArray[np.float32]  # rows of unit length

# Learnt folders depend on these: a change needs a new format version.
_NEIGHBOURS = 3
_GATE_SOFTNESS = 0.05
_LEAST_CHANCE = 1e-3  # where every class starts, however sure the base model is of another
_SUREST_DISEASE = 1e-4
_FAMILIAR_SOFTNESS = 0.02
_MOST_UNFAMILIAR = 0.7  # of the taught classes' chance, so that the nearest still comes first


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

    def __init__(
        self, base: Classes, params: CalibrationParams, added: Iterable[str], order: Sequence[str]
    ) -> None:
        wanted = (*base.scored[: len(base)], *(class_named(name, base) for name in added))
        served = {info.class_name: info for info in wanted if info.is_named}
        rest = {info.class_name: info for info in (*KINDS, *base.outside, *wanted)}
        outside = [info for name, info in rest.items() if name not in served]
        self.classes = Classes(list(served.values()), outside, order)
        self.columns = {info.class_name: at for at, info in enumerate(self.classes.scored)}
        self._base, self._params = base, params
        self._of_base, self._of_kinds = (
            np.array([self.columns[info.class_name] for info in infos])
            for infos in (base.outcomes.classes, KINDS)
        )

    def opinion(self, logits: Floats, signals: Signals) -> Opinion:
        weighed = Weighed(logits, signals, self._params, self._base)
        chances = np.zeros((len(logits), len(self.columns)))
        chances[:, self._of_base], chances[:, self._of_kinds] = weighed.chances, weighed.catch_alls
        chances *= 1 - weighed.not_a_leaf[:, None]
        chances[:, self.columns[NOT_A_LEAF.class_name]] = weighed.not_a_leaf
        return Opinion(chances, weighed.belief().disease)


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
    # Format 1 lacks the next two, and takes every photo of the farm for one of its classes.
    centre_classes: NDArray[np.int64] | None = None  # positions in Classes.scored
    familiar_within: Floats | None = None  # (scored,): how far from its centres each class extends
    # It says instead how far the log-odds of disease may fall below the base's, and rise above.
    healthy_slack: float = np.inf
    sick_slack: float = np.inf

    def opinion(self, base: Opinion, embeddings: Vectors, classes: Classes) -> Opinion:
        apart = distances(embeddings, self.centres)
        own = softmax(self.scores(base, apart), self.temperature)
        undecided = own @ ~(classes.shows_disease | classes.shows_health)
        disease = sigmoid(
            np.clip(
                log_odds(own @ classes.shows_disease + undecided * base.disease),
                base.disease_odds - self.healthy_slack,
                base.disease_odds + self.sick_slack,
            )
        )
        farm = self._open_ended(Opinion(own, disease), base, apart, classes)
        within = np.log(self.reach / nearness(apart)) - self.wariness * base.sureness(classes)
        likeness = kernel(np.hstack([apart, distances(embeddings, self.rivals)]), self.width)
        say = sigmoid(within / _GATE_SOFTNESS) * sigmoid(
            likeness @ self.gate_weights + self.gate_bias
        )
        return Opinion(
            base.chances + say[:, None] * (farm.chances - base.chances),
            base.disease + say * (farm.disease - base.disease),
        )

    def scores(self, base: Opinion, apart: Vectors) -> Floats:
        """Of each class, for photos at these distances from the centres."""
        scores = starting_scores(base, self.trust)
        scores[:, self.taught] += kernel(apart, self.width) @ self.weights
        return scores

    def _open_ended(
        self, farm: Opinion, base: Opinion, apart: Vectors, classes: Classes
    ) -> Opinion:
        """A photo that is far from those of its likeliest class may show what nobody taught."""
        if self.centre_classes is None or self.familiar_within is None:
            return farm
        own, top = farm.chances, farm.chances.argmax(axis=1)
        near = nearness(np.where(self.centre_classes == top[:, None], apart, np.float32(2)))
        strange = sigmoid((np.log(near) - np.log(self.familiar_within[top])) / _FAMILIAR_SOFTNESS)
        is_taught = np.isin(np.arange(own.shape[1]), self.taught)
        # An odd leaf of a healthy class may just be odd, unless the base model sees symptoms.
        if_healthy = np.maximum(base.disease, 0.5)[:, None]
        share = is_taught * np.where(classes.shows_health, if_healthy, classes.shows_disease)
        lost = own * share * _MOST_UNFAMILIAR * strange[:, None]

        # It goes to the plant's other diseases as far as the base model sees them.
        unnamed = classes.unnamed_problem[top]
        others = classes.shows_disease & ~is_taught & (classes.unnamed_problem == unnamed[:, None])
        instead = base.chances * others
        instead[np.arange(len(top)), unnamed] += 1 - instead.sum(axis=1)
        health_lost = (lost @ classes.shows_health) / (own @ classes.shows_health + 1e-300)
        return Opinion(
            own - lost + lost.sum(axis=1, keepdims=True) * instead,
            farm.disease + (1 - farm.disease) * health_lost,
        )


def starting_scores(base: Opinion, trust: float) -> Floats:
    return trust * np.log(base.chances + _LEAST_CHANCE)


def kernel(apart: Vectors, width: float) -> Vectors:
    return np.asarray(np.exp(apart / -width), np.float32)
