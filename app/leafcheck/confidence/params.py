"""Every number that turns model outputs into an answer. The defaults suit an uncalibrated model."""

from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from leafcheck.schema import Probability, Schema


class OnsetRule(StrEnum):
    PRODUCT = "product"
    RATIO = "ratio"
    FOCUS = "focus"
    PEAK = "peak"
    CUSTOM = "custom"


class SeriesParams(Schema):
    series_threshold: Probability = 0.6
    """A series needs review when its `modelConfidence` is under this."""
    segment_threshold: Probability = 0.5
    """A series needs review when any segment's confidence is under this."""
    rule: OnsetRule = OnsetRule.PRODUCT
    """How the onset's confidence is read from its curve."""
    alpha: Probability = 0.5
    """In the `custom` rule, the share of the confidence that doesn't depend on focus."""
    window: int = Field(default=1, ge=0, le=2000)
    """Photos either side of the onset that count as the same event."""


class LinearScore(Schema):
    """Log-odds: the bias plus each of a photo's signals times its weight."""

    model_config = ConfigDict(extra="forbid")
    bias: float = 0
    weights: dict[str, float]


class ScopeScores(Schema):
    """The log-odds of each way of being out of scope, against being in scope.

    One that is null comes from the model's outside classes of that kind, if it has any.
    """

    model_config = ConfigDict(extra="forbid")
    not_a_leaf: LinearScore | None = None
    other_plant: LinearScore | None = None
    other_disease: LinearScore | None = None

    def in_order(self) -> tuple[LinearScore | None, ...]:
        return self.not_a_leaf, self.other_plant, self.other_disease


class Fit(Schema):
    """One run of training, `leafcheck calibrate` or `leafcheck learn`."""

    source: str
    """The name of the folder or table of photos."""
    photos: int
    mistakes: int
    """In-scope photos whose top class was wrong."""
    asked_error_rate: float | None = None
    """The share of wrong `high` disease names that was asked for."""
    error_rate: float | None
    """At 90% confidence, at most this share of them is wrong. Null if the photos gave no bound."""
    fitted: list[str]
    """The keys that it set."""


class CalibrationParams(SeriesParams):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[2] = 2
    model_fingerprint: str | None = None
    """The model, labels and preprocessing that these values were fitted for."""
    calibrated: bool = False
    """False while a model runs on the defaults, which nobody fitted to it."""
    fitted_on: list[Fit] = []
    """The fits behind these values, oldest first."""

    temperature: float = Field(default=1.5, ge=0.01, le=100)
    """Logits are divided by this, times the photo's own factor. Higher is less sure."""
    temperature_weights: dict[str, float] = {}
    """The photo's factor is exp(Σ weight · signal)."""
    max_entropy: float = 0
    """The entropy of a flat distribution. It is ln of the class count, whatever a file says."""
    probability_weight: Probability = 0.7
    """The share of `raw` in `adjusted`."""
    entropy_weight: Probability = 0.3
    """The share of `entropyConfidence` in `adjusted`."""
    confidence_high: Probability = 0.65
    """A disease is labelled `high` from this `adjusted` confidence."""
    confidence_high_healthy: Probability = 0.75
    """The same for a healthy top class."""
    confidence_medium: Probability = 0.35
    """The label is `medium` from this `adjusted` confidence."""
    plausible_threshold: Probability = 0.1
    """`plausibleClasses` holds the top class and every class at least this likely."""

    disease_score: LinearScore | None = None
    """The chance that the sick classes are scaled to; without it, they keep their own."""
    diseased_threshold: Probability = 0.7
    """The verdict is `diseased` from this `diseaseProbability`."""
    diseased_threshold_no_healthy_class: Probability = 0.9
    """The same for plants such as squash, whose healthy leaves have no class to go to."""
    healthy_threshold: Probability = 0.2
    """The verdict can be `healthy` only under this `diseaseProbability`."""

    scope_scores: ScopeScores | None = None
    """Gives `outOfScopeProbability`; without it, that is the outside classes' mass."""
    not_a_leaf_threshold: Probability = 0.5
    """`not_a_leaf` from this chance that the photo shows no leaf."""
    unfamiliar_plant_threshold: Probability = 0.5
    """`unfamiliar_plant` from this chance that it shows none of the covered plants."""
    unfamiliar_symptoms_threshold: Probability = 0.5
    """`unfamiliar_symptoms` from this chance of a disease outside the classes."""
    poor_photo_threshold: Probability = 0.7
    """`poor_photo` from this value of the model's `damage` signal."""

    plant_mismatch_threshold: float = Field(default=0.04, gt=0, lt=1)
    """`plant_mismatch` when the odds of the hinted plant, from the photo alone, are under this."""
    pooling_exponent: Probability = 0.3
    """n different photos carry as much evidence as n to this power of independent ones."""
    duplicate_similarity: float = Field(default=0.8, ge=0, lt=0.95)
    """Photos whose embeddings' cosine is above this count partly, or wholly, as one."""
    disagreement_threshold: Probability = 0.05
    """`photos_disagree` when two of n photos show one plant with a chance under this / (n − 1)."""
    min_segment_length: int = Field(default=2, ge=1)
    """Shorter runs of one class are dropped from a series' segments."""
    frame_error_rate: float = Field(default=0.02, gt=0, lt=0.5)
    """The chance that any one photo of a series misleads about the onset, however sure it is."""

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.confidence_medium > self.confidence_high:
            raise ValueError("confidenceMedium must not be above confidenceHigh")
        if self.healthy_threshold > self.diseased_threshold:
            raise ValueError("healthyThreshold must not be above diseasedThreshold")
        return self

    def overlaid(self, keys: dict[str, Any]) -> Self:
        """With the keys of a calibration file. One that states no version is of format 1."""
        if keys.get("formatVersion", 1) != 1:
            return self.model_validate(self.model_dump() | keys)
        read = self.overlaid(keys | {"formatVersion": 2})
        # In format 1, the diseases' threshold also bound healthy classes, and a fit recorded the
        # error rate that was asked for, whether or not its photos supported it.
        changes: dict[str, Any] = {}
        if keys.keys() & {"confidenceHigh", "confidenceHighHealthy"}:
            stricter = max(read.confidence_high, read.confidence_high_healthy)
            changes["confidence_high_healthy"] = stricter
        if "fittedOn" in keys:
            changes["fitted_on"] = [
                fit.model_copy(update={"asked_error_rate": fit.error_rate, "error_rate": None})
                for fit in read.fitted_on
            ]
        return read.model_copy(update=changes)

    def signal_names(self) -> set[str]:
        scores = [self.disease_score, *(self.scope_scores.in_order() if self.scope_scores else ())]
        return set(self.temperature_weights).union(*(score.weights for score in scores if score))
