"""What is believed about a photo once its model outputs are calibrated."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from leafcheck.confidence.params import CalibrationParams, LinearScore, ScopeScores
from leafcheck.confidence.scaling import Floats, logits_of, sigmoid, softmax
from leafcheck.confidence.signals import KIND_SIGNALS, Signals, weighted, with_derived_signals
from leafcheck.model.classes import Classes

_WIDEST_TEMPERATURE_FACTOR = 4.0
_DAMAGE_SOFTNESS = 0.06


@dataclass(frozen=True)
class Belief:
    """For one photo, or for many along a first axis. All but the temperature are probabilities."""

    classes: Classes
    in_scope: Floats  # (served classes,), given that the photo is in scope
    outside: Floats  # (outside classes,)
    temperature: Floats
    disease: Floats
    not_a_leaf: Floats
    other_plant: Floats
    other_disease: Floats
    hopeless: Floats  # too blurred, dark or compressed to judge
    mismatch: Floats  # not the plant that the user named
    disagreement: Floats  # photos of different plants

    @cached_property
    def out_of_scope(self) -> Floats:
        covered = 1 - self.not_a_leaf - self.other_plant - self.other_disease
        answerable = (1 - self.hopeless) * (1 - self.mismatch) * (1 - self.disagreement)
        return np.clip(1 - covered * answerable, 0, 1)

    @cached_property
    def probabilities(self) -> Floats:
        out_of_scope = self.out_of_scope[..., None]
        return (1 - out_of_scope) * self.in_scope + out_of_scope / len(self.classes)

    def __getitem__(self, rows: int | list[int]) -> "Belief":
        return self.mapped(lambda column: column[rows])

    def mapped(self, change: Callable[[Floats], Floats]) -> "Belief":
        """With each array changed alike."""
        return Belief(self.classes, *(change(getattr(self, one.name)) for one in fields(self)[1:]))


def calibrate(
    logits: Floats, signals: Signals, params: CalibrationParams, classes: Classes
) -> Belief:
    """`logits` is (..., served and outside classes), and each signal is (...)."""
    signals = with_derived_signals(logits, signals, classes)
    zero = np.zeros(logits.shape[:-1])

    reach = np.log(_WIDEST_TEMPERATURE_FACTOR)
    log_factor = np.clip(weighted(params.temperature_weights, signals), -reach, reach)
    temperature = params.temperature * np.exp(log_factor)

    if score := params.disease_score:
        disease = sigmoid(score.bias + weighted(score.weights, signals))
    else:
        telling = classes.shows_disease | classes.shows_health
        shares = softmax(logits[..., telling], temperature)
        disease = np.minimum(shares[..., classes.shows_disease[telling]].sum(axis=-1), 1)

    hopeless = zero
    if "damage" in signals:
        hopeless = sigmoid((signals["damage"] - params.poor_photo_threshold) / _DAMAGE_SOFTNESS)

    kinds = _kind_chances(signals, params.scope_scores or ScopeScores(), classes)
    outside = logits[..., len(classes) :].astype(np.float64)
    for kind in classes.kinds:
        own = classes.outside_kinds == kind
        chance = kinds[kind] * (1 - hopeless)
        outside[..., own] = chance[..., None] * softmax(outside[..., own], temperature)
    return Belief(
        classes,
        in_scope=softmax(logits[..., : len(classes)], temperature),
        outside=outside,
        temperature=temperature,
        disease=disease,
        not_a_leaf=kinds[0],
        other_plant=kinds[1],
        other_disease=kinds[2],
        hopeless=hopeless,
        mismatch=zero,
        disagreement=zero,
    )


def _kind_chances(signals: Signals, scores: ScopeScores, classes: Classes) -> Floats:
    """(kinds, ...): the chance of each way of being out of scope."""
    odds = [weighted({}, signals)]
    for kind, fitted in enumerate(scores.in_order()):
        own = LinearScore(weights={KIND_SIGNALS[kind]: 1}) if kind in classes.kinds else None
        score = fitted or own
        odds.append(score.bias + weighted(score.weights, signals) if score else odds[0] - np.inf)
    return np.moveaxis(softmax(np.stack(odds, axis=-1)), -1, 0)[1:]


def narrow_to_plant(belief: Belief, plant: int, params: CalibrationParams) -> Belief:
    """Keep one plant's classes, and doubt the answer as far as the photo disputes the hint.

    The chance of disease is left alone: a plant's name is no evidence about its health.
    """
    own = belief.classes.plant_classes[plant]
    support = belief.in_scope[..., own].sum(axis=-1)
    against = params.plant_mismatch_threshold * np.maximum(1 - support, 0)
    narrowed = softmax(np.where(own, logits_of(belief.in_scope), -np.inf))
    return replace(belief, in_scope=narrowed, mismatch=against / (support + against))
