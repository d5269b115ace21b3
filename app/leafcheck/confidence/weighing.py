"""Turn a model's outputs into a belief, under a calibration."""

import numpy as np

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.params import CalibrationParams, LinearScore, ScopeScores
from leafcheck.confidence.scaling import Floats, log_sum_exp, sigmoid, softmax
from leafcheck.confidence.signals import KIND_SIGNALS, Signals, weighted, with_derived_signals
from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import KINDS, OTHER_DISEASE, OTHER_PLANT

_WIDEST_TEMPERATURE_FACTOR = 4.0
_DAMAGE_SOFTNESS = 0.06
_NEVER = -700.0  # log-odds, just short of where exp gives 0


class Weighed:
    """The model's own classes, tempered, with each way of being out of scope at its fitted odds.

    `logits` is (..., served and outside classes), and each signal is (...).
    """

    def __init__(
        self, logits: Floats, signals: Signals, params: CalibrationParams, classes: Classes
    ) -> None:
        self._params, self._classes = params, classes
        self._signals = signals = with_derived_signals(logits, signals, classes)
        reach = np.log(_WIDEST_TEMPERATURE_FACTOR)
        log_factor = np.clip(weighted(params.temperature_weights, signals), -reach, reach)
        self._temperature = params.temperature * np.exp(log_factor)

        in_scope, no_leaf, *others = self._odds()
        of_leaves = np.stack([in_scope, in_scope + _NEVER, *others], axis=-1)
        self.not_a_leaf = sigmoid(no_leaf - log_sum_exp(of_leaves))
        shares = softmax(of_leaves)

        # Given a leaf: the chances of the classes that have a plant, and of each kind's catch-all.
        chances = np.zeros(logits.shape)
        self.catch_alls = shares[..., 1:].copy()
        for position, own in classes.scopes.items():
            chances[..., own] = shares[..., position, None] * softmax(
                logits[..., own], self._temperature
            )
            if position:
                self.catch_alls[..., position - 1] = chances[..., own & ~classes.has_plant].sum(-1)
        self.chances = chances[..., classes.has_plant]

    def belief(self) -> Belief:
        classes, outcomes, signals = self._classes, self._classes.outcomes, self._signals
        leaf = np.zeros((*self.chances.shape[:-1], len(outcomes)))
        leaf[..., : len(outcomes.classes)] = self.chances
        # "Another disease" is of whichever covered plant the photo suggests.
        covered = outcomes.totals(leaf)[..., : len(classes.plant_ids), :].sum(axis=-1) + 1e-300
        unnamed = self.catch_alls[..., KINDS.index(OTHER_DISEASE), None]
        leaf[..., outcomes.plain[: len(classes.plant_ids), 1]] += unnamed * _shares(covered)
        # "Another plant" is as likely to be sick as the classes that say.
        health = _shares(outcomes.totals(leaf).sum(axis=-2) + 1e-300)
        unknown = self.catch_alls[..., KINDS.index(OTHER_PLANT), None]
        leaf[..., outcomes.plain[outcomes.another_plant]] += unknown * health

        damage = signals.get("damage", np.full(self.not_a_leaf.shape, -np.inf))
        poor = sigmoid((damage - self._params.poor_photo_threshold) / _DAMAGE_SOFTNESS)
        belief = Belief(classes, leaf, self.not_a_leaf, poor, self._temperature)
        if score := self._params.disease_score:
            return belief.with_disease(sigmoid(score.bias + weighted(score.weights, signals)))
        return belief

    def _odds(self) -> list[Floats]:
        """Against being in scope, the log-odds of that and then of each of KINDS."""
        odds = [weighted({}, self._signals)]
        for kind, fitted in enumerate((self._params.scope_scores or ScopeScores()).in_order()):
            own = {KIND_SIGNALS[kind]: 1.0} if kind in self._classes.kinds else {}
            score = fitted or LinearScore(bias=0 if own else _NEVER, weights=own)
            odds.append(score.bias + weighted(score.weights, self._signals))
        return odds


def calibrate(
    logits: Floats, signals: Signals, params: CalibrationParams, classes: Classes
) -> Belief:
    return Weighed(logits, signals, params, classes).belief()


def _shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / amounts.sum(axis=-1, keepdims=True)
    return shares
