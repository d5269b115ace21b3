"""Model outputs for labelled photos, and the answers that a calibration makes of them."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.entropy import plausible_classes
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats
from leafcheck.confidence.verdict import UNUSABLE, Reason, decide
from leafcheck.confidence.weighing import calibrate
from leafcheck.taxonomy.classes import Classes

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
_REASONS = list(Reason)


@dataclass(frozen=True)
class Labelled:
    classes: Classes
    labels: Integers  # positions in classes.labels

    @property
    def in_scope(self) -> Mask:
        return self.labels < len(self.classes)

    @property
    def healthy(self) -> Mask:
        return np.isin(self.labels, np.flatnonzero(self.classes.is_healthy))

    @property
    def sick(self) -> Mask:
        """Whether with one of the classes' diseases or another."""
        sick: Mask = (self.in_scope & ~self.healthy) | (self.labels == self.classes.other_disease)
        return sick


@dataclass(frozen=True)
class Answers(Labelled):
    """One row a photo."""

    probabilities: Floats
    adjusted: Floats
    verdicts: NDArray[np.str_]
    confidence_labels: NDArray[np.str_]
    reasons: Mask  # (photos, members of Reason)
    set_sizes: Integers
    set_holds_label: Mask

    @property
    def right(self) -> Mask:
        right: Mask = self.probabilities.argmax(axis=1) == self.labels
        return right

    @property
    def raw(self) -> Floats:
        raw: Floats = self.probabilities.max(axis=1)
        return raw

    @property
    def high(self) -> Mask:
        high: Mask = self.confidence_labels == "high"
        return high

    @property
    def names_disease(self) -> Mask:
        names: Mask = ~self.classes.is_healthy[self.probabilities.argmax(axis=1)]
        return names

    @property
    def mistaken(self) -> Mask:
        """A wrong class was named. A photo that was refused, or left open, isn't such a mistake."""
        refused = self.gave(*UNUSABLE, Reason.UNFAMILIAR_PLANT, Reason.UNFAMILIAR_SYMPTOMS)
        claimed = self.in_scope | (self.verdicts != "uncertain") | self.high
        mistaken: Mask = ~self.right & claimed & ~refused
        return mistaken

    def gave(self, *reasons: Reason) -> Mask:
        """Any of these."""
        return np.asarray(self.reasons[:, list(map(_REASONS.index, reasons))].any(axis=1))

    def __getitem__(self, rows: NDArray[Any]) -> "Answers":
        return Answers(self.classes, *(getattr(self, one.name)[rows] for one in fields(self)[1:]))


@dataclass(frozen=True)
class Dataset(Labelled):
    logits: Floats  # served classes, then outside ones
    signals: dict[str, Floats]

    def __getitem__(self, rows: NDArray[Any]) -> "Dataset":
        signals = {name: values[rows] for name, values in self.signals.items()}
        return Dataset(self.classes, self.labels[rows], self.logits[rows], signals)

    @property
    def mistakes(self) -> int:
        top = self.logits[:, : len(self.classes)].argmax(axis=1)
        return int((self.in_scope & (top != self.labels)).sum())

    def beliefs(self, params: CalibrationParams) -> Belief:
        return calibrate(self.logits, self.signals, params, self.classes)

    def answers(self, params: CalibrationParams) -> Answers:
        beliefs = self.beliefs(params)
        each = [beliefs[row] for row in range(len(self.labels))]
        decisions = [decide(belief, params) for belief in each]
        sets = [plausible_classes(belief, params.plausible_threshold) for belief in each]
        return Answers(
            classes=self.classes,
            labels=self.labels,
            probabilities=beliefs.probabilities,
            adjusted=np.array([decision.adjusted for decision in decisions]),
            verdicts=np.array([decision.verdict.value for decision in decisions]),
            confidence_labels=np.array([decision.label.value for decision in decisions]),
            reasons=np.array([[one in made.reasons for one in _REASONS] for made in decisions]),
            set_sizes=np.array([len(classes) for classes in sets]),
            set_holds_label=np.array(
                [label in of for label, of in zip(self.labels, sets, strict=True)]
            ),
        )
