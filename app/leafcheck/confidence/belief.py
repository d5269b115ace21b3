"""What is believed about a photo: one distribution, of which every figure is a reading."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats
from leafcheck.taxonomy.classes import Classes


@dataclass(frozen=True)
class Belief:
    """For one photo, or for many along a first axis."""

    classes: Classes
    leaf: Floats  # the chance of each of classes.outcomes, if the photo shows a leaf
    not_a_leaf: Floats
    poor_photo: Floats  # the chance that it is too blurred, dark or compressed to judge
    temperature: Floats
    named: int | None = None  # the grower's plant, as a position in classes.outcomes.plant_ids
    photos_disagree: bool = False

    def __getitem__(self, rows: int | list[int]) -> "Belief":
        return replace(
            self,
            leaf=self.leaf[rows],
            not_a_leaf=self.not_a_leaf[rows],
            poor_photo=self.poor_photo[rows],
            temperature=self.temperature[rows],
        )

    @cached_property
    def chances(self) -> Floats:
        """Of each outcome, less the chance that the photo can't show any."""
        usable: Floats = (1 - self.not_a_leaf) * (1 - self.poor_photo)
        return self.leaf * usable[..., None]

    @property
    def served(self) -> Floats:
        """In the order of `probabilities`, which rounding can tie when all are out of scope."""
        return self.leaf[..., : len(self.classes)]

    @cached_property
    def out_of_scope(self) -> Floats:
        in_scope: Floats = self.chances[..., : len(self.classes)].sum(axis=-1)
        return np.clip(1 - in_scope, 0, 1)

    @cached_property
    def probabilities(self) -> Floats:
        count = len(self.classes)
        return np.minimum(self.chances[..., :count] + self.out_of_scope[..., None] / count, 1)

    @cached_property
    def disease(self) -> Floats:
        chance: Floats = np.minimum(self.leaf @ self.classes.outcomes.is_sick, 1)
        return chance

    @property
    def other_plant(self) -> Floats:
        """The chance that the leaf is of no covered plant, or not of the named one."""
        chance: Floats = self.leaf @ ~self.classes.outcomes.is_covered
        return chance

    @property
    def other_disease(self) -> Floats:
        chance: Floats = self.leaf @ self.classes.outcomes.is_other_disease
        return chance

    @property
    def names_uncovered_plant(self) -> bool:
        return self.named is not None and self.named >= len(self.classes.plant_ids)

    def with_disease(self, disease: ArrayLike) -> "Belief":
        """Move chance between each plant's healthy and sick classes, until the sick sum to this."""
        outcomes = self.classes.outcomes
        totals, wanted = outcomes.totals(self.leaf), _states(disease)[..., None, :]
        now = totals.sum(axis=-2, keepdims=True)
        leaving = totals * np.maximum(now - wanted, 0) / np.maximum(now, 1e-300)
        return replace(
            self, leaf=outcomes.rescaled(self.leaf, totals - leaving + leaving[..., ::-1])
        )

    def doubting_plant(self, trust: ArrayLike) -> "Belief":
        """The leaf is of some other plant with the chance 1 − `trust`, and as sick as before."""
        outcomes, trust = self.classes.outcomes, np.asarray(trust)[..., None]
        leaf = trust * self.leaf
        leaf[..., outcomes.plain[outcomes.another_plant]] += (1 - trust) * _states(self.disease)
        return replace(self, leaf=leaf)

    def naming(self, plant: int | None, params: CalibrationParams) -> "Belief":
        """Take the grower's word for the plant. It is no evidence about the leaf's health."""
        if plant is None:
            return self
        outcomes = self.classes.outcomes
        before = outcomes.totals(self.leaf)
        totals = np.zeros_like(before)
        totals[..., plant, :] = _states(self.disease)
        # Symptoms that look like another plant's disease say little about which of its own it has.
        familiar = np.sqrt(np.minimum(before[..., plant, 1] / np.maximum(self.disease, 1e-300), 1))
        totals[..., plant, 1] *= familiar
        leaf = outcomes.rescaled(self.leaf, totals)
        leaf[..., outcomes.plain[plant, 1]] += (1 - familiar) * self.disease
        believed = replace(self, leaf=leaf, named=plant)
        if believed.names_uncovered_plant:
            return believed
        support = before[..., plant, :].sum(axis=-1)
        against = params.plant_mismatch_threshold * np.maximum(1 - support, 0)
        return believed.doubting_plant(support / (support + against))


def _states(disease: ArrayLike) -> Floats:
    """(..., 2): the chance of health, and of disease."""
    sick = np.asarray(disease, np.float64)
    return np.stack([1 - sick, sick], axis=-1)
