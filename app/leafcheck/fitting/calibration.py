"""Adapt the calibration in force to labelled photos, no further than they give evidence."""

from typing import Any

import numpy as np

from leafcheck.confidence.entropy import adjusted_confidence
from leafcheck.confidence.params import CalibrationParams, Fit
from leafcheck.confidence.scaling import Floats
from leafcheck.fitting.advice import LEAST_PHOTOS_TO_CALIBRATE
from leafcheck.fitting.dataset import Dataset, Mask
from leafcheck.fitting.scores import MIN_PHOTOS_A_KIND, fit_signal_weights, temperature_evidence
from leafcheck.fitting.statistics import of_true_class
from leafcheck.fitting.thresholds import (
    CONFIDENCE,
    COVERAGE,
    conformal_threshold,
    lowest_unrefuted_threshold,
    quantile_interval,
    safe_threshold,
)

DEFAULT_ERROR_RATE = 0.05
_MIN_MISTAKES = 5
_MIN_PHOTOS_A_SIDE = 5
_MEDIUM_ERROR_RATE = 0.5
# Per sick leaf, a missed disease may be only this share as common as a wrong high answer.
_MISSED_DISEASE_SHARE = 0.2
# How sure the photos must be that a fitted threshold is wrong. Several are tested in each run, and
# one unlucky photo can move a threshold a long way.
_TO_MOVE = 0.999
_DISCREDITING_FACTOR = 2  # times the error rate asked for
_DEVIANCE_TO_SOFTEN, _DEVIANCE_TO_SHARPEN = 3.84, 10.83  # likelihood ratio tests at 95% and 99.9%
# One side may just be the harder one, and the temperature holds back the other side's answers too.
_ONE_SIDED_ALLOWANCE = 1.3
_DEFAULTS = CalibrationParams()


class Adaptation:
    """One fit. `changes` holds the values that moved, and `notes` what the user should know."""

    def __init__(
        self,
        start: CalibrationParams,
        data: Dataset,
        error_rate: float = DEFAULT_ERROR_RATE,
        *,
        only_cautious: bool = False,
    ) -> None:
        self.start, self.error_rate = start, error_rate
        self.changes: dict[str, Any] = {}
        self.notes: list[str] = []
        self._data, self._known = data, data[data.in_scope]
        known, is_healthy = self._known, data.classes.is_healthy
        self._has_healthy = known.healthy.sum() >= _MIN_PHOTOS_A_SIDE or not is_healthy.any()
        self._has_sick = known.sick.sum() >= _MIN_PHOTOS_A_SIDE or is_healthy.all()
        self.two_sided = bool(self._has_healthy and self._has_sick)
        self._may_embolden = (
            self.two_sided and known.mistakes >= _MIN_MISTAKES and not only_cautious
        )
        self.obstacle = self._obstacle()
        self._trusted = not self.obstacle and self._trusts_thresholds()

    @property
    def params(self) -> CalibrationParams:
        return self.start.model_copy(update=self.changes)

    def recorded(self, fit: Fit, fingerprint: str | None) -> CalibrationParams:
        """What to write: the new values, with where they came from."""
        provenance = {
            "model_fingerprint": fingerprint,
            "calibrated": self.start.calibrated or not self.obstacle,
            "fitted_on": [*self.start.fitted_on, fit],
        }
        return CalibrationParams(**dict(self.start) | self.changes | provenance)

    def fit(self, *, refit_signals: bool = False) -> "Adaptation":
        if self.obstacle:
            self.notes.append(f"{self.obstacle} No value changed.")
            return self
        self._note_limits()
        if refit_signals:
            self._refit_signals()
        self._fit_temperature()
        return self.fit_thresholds()

    def fit_thresholds(self) -> "Adaptation":
        if self.obstacle:
            return self
        self._fit_labels()
        known, params = self._known, self.params
        beliefs = known.beliefs(params)
        if self.two_sided:
            diseased = self._threshold("diseased_threshold", beliefs.disease, known.healthy)
            self._set("diseased_threshold", diseased)
            self._fit_plausible(of_true_class(beliefs.probabilities, known.labels))
        if self._has_sick:
            adjusted, _, looks_healthy, _ = self._answers()
            high = max(params.confidence_high, params.confidence_high_healthy)
            disease = np.where(looks_healthy & (adjusted >= high), beliefs.disease, 1)
            self._fit_healthy(disease[known.sick])
        return self

    def _obstacle(self) -> str:
        count = len(self._known.labels)
        if count < LEAST_PHOTOS_TO_CALIBRATE:
            return (
                f"Too few photos: {count} different ones in scope, and "
                f"{LEAST_PHOTOS_TO_CALIBRATE} are needed."
            )
        others = count - np.bincount(self._known.labels).max()
        if self.start.calibrated and others < _MIN_PHOTOS_A_SIDE:
            return (
                "Nearly all the photos have one label, so they can't show how often the model is "
                f"right. Add at least {_MIN_PHOTOS_A_SIDE - others} with other labels."
            )
        return ""

    def _trusts_thresholds(self) -> bool:
        """Not if nobody fitted them, if they had a laxer aim, or if the photos discredit them."""
        aims = [DEFAULT_ERROR_RATE, *(fit.error_rate for fit in self.start.fitted_on[-1:])]
        if not self.start.calibrated or self.error_rate < min(aims):
            return False
        adjusted, wrong, looks_healthy, judged = self._answers()
        high, rate = self.start.confidence_high, min(_DISCREDITING_FACTOR * self.error_rate, 0.99)
        return all(
            lowest_unrefuted_threshold(adjusted[rows], wrong[rows], rate, high, _TO_MOVE) == high
            for rows in (judged, judged & ~looks_healthy)
        )

    def _answers(self) -> tuple[Floats, Mask, Mask, Mask]:
        """Their confidence, and which are wrong, name a healthy class, and can be judged.

        Among healthy leaves alone, every disease named is wrong, however good the model is.
        """
        probabilities = self._known.beliefs(self.params).probabilities
        top = probabilities.argmax(axis=1)
        looks_healthy = self._known.classes.is_healthy[top]
        return (
            adjusted_confidence(probabilities, self.start),
            top != self._known.labels,
            looks_healthy,
            np.where(looks_healthy, self._has_healthy, self._has_sick),
        )

    def _note_limits(self) -> None:
        known = self._known
        for side, is_there, count in (
            ("healthy", self._has_healthy, known.healthy.sum()),
            ("sick", self._has_sick, known.sick.sum()),
        ):
            if not is_there:
                self.notes.append(
                    f"With {count} {side} leaves, no value was made bolder, and those that only "
                    f"{side} leaves can show were kept. Add at least {_MIN_PHOTOS_A_SIDE - count}."
                )
        if self.two_sided and known.mistakes < _MIN_MISTAKES:
            self.notes.append(
                f"Too few mistakes to learn from: {known.mistakes}, and {_MIN_MISTAKES} are "
                "needed. No value was made bolder. Add harder photos."
            )

    def _refit_signals(self) -> None:
        if self._may_embolden:
            self.changes |= fit_signal_weights(self._data, self.start)
        if "scope_scores" not in self.changes:
            self.notes.append(
                f"The out-of-scope scores were kept: they need {MIN_PHOTOS_A_KIND} photos each of "
                "not_a_leaf, other_plant and other_disease, beside healthy and sick leaves."
            )

    def _fit_temperature(self) -> None:
        current = self.start.temperature
        best, deviance = temperature_evidence(
            self._known, self.params, given_health=not self.two_sided
        )
        if self._trusted and not self.two_sided and best > current:
            best = max(current, best / _ONE_SIDED_ALLOWANCE)
        # Weak evidence moves it not at all, and overwhelming evidence all the way.
        needed = _DEVIANCE_TO_SOFTEN if best > current else _DEVIANCE_TO_SHARPEN
        needed *= self.start.calibrated
        if deviance > needed and (best > current or self._may_embolden):
            self._set("temperature", current * (best / current) ** (1 - needed / deviance))

    def _fit_labels(self) -> None:
        adjusted, wrong, looks_healthy, judged = self._answers()

        def threshold(name: str, rows: Mask, rate: float | None = None) -> float:
            return self._threshold(name, adjusted[judged & rows], wrong[judged & rows], rate)

        start, high = self.start, threshold("confidence_high", ~looks_healthy)
        if self._trusted and high > start.confidence_high:
            # It holds back healthy answers too, so it isn't raised without their say.
            with_healthy = threshold("confidence_high", judged) if self._has_healthy else 0
            high = min(high, max(start.confidence_high, with_healthy))
        healthy = max(high, threshold("confidence_high_healthy", looks_healthy))
        medium = threshold("confidence_medium", adjusted < high, _MEDIUM_ERROR_RATE)
        self._set("confidence_high", high)
        self._set("confidence_medium", min(medium, high))
        if healthy != max(high, start.confidence_high_healthy):
            self._set("confidence_high_healthy", healthy)

    def _threshold(
        self, name: str, scores: Floats, wrong: Mask, rate: float | None = None
    ) -> float:
        current, rate = float(getattr(self.start, name)), rate or self.error_rate
        if name == "confidence_high_healthy":
            current = max(current, self.start.confidence_high)
        floor = min(current, getattr(_DEFAULTS, name)) if self._may_embolden else current
        safe = safe_threshold(scores, wrong, rate, max(CONFIDENCE, self._to_move))
        if safe is not None and (safe <= current or not self._trusted):
            return max(safe, floor)
        return lowest_unrefuted_threshold(scores, wrong, rate, current, self._to_move)

    def _fit_healthy(self, disease: Floats) -> None:
        """`disease` is of sick leaves, and 1 for those that can't be called healthy anyway."""
        rate = _MISSED_DISEASE_SHARE * self.error_rate
        safe, laxest = quantile_interval(disease, rate, max(CONFIDENCE, self._to_move))
        least = min(safe, _DEFAULTS.healthy_threshold) if self._may_embolden else 0
        wanted = min(max(self.start.healthy_threshold, least), laxest)
        self._set("healthy_threshold", min(wanted, self.params.diseased_threshold))

    def _fit_plausible(self, true_class_probabilities: Floats) -> None:
        if self._trusted:
            low, high = quantile_interval(true_class_probabilities, 1 - COVERAGE, _TO_MOVE)
        else:
            low = high = conformal_threshold(true_class_probabilities)
        least = low if self._may_embolden else 0
        self._set("plausible_threshold", min(max(self.start.plausible_threshold, least), high))

    @property
    def _to_move(self) -> float:
        return _TO_MOVE if self._trusted else 0.5

    def _set(self, name: str, value: float) -> None:
        if value != getattr(self.start, name):
            self.changes[name] = float(value)
