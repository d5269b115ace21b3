"""The answer about one plant, as the service and the command line give it."""

from typing import Self

from app.confidence.entropy import Label
from app.confidence.scaling import Floats
from app.confidence.verdict import Reason, Verdict
from app.model.classes import Classes, LeafClass
from app.schema import Schema


class Prediction(LeafClass):
    probability: float

    @classmethod
    def of(cls, class_index: int, probabilities: Floats, classes: Classes) -> Self:
        return cls(**dict(classes[class_index]), probability=probabilities[class_index])


class OutsideClass(Schema):
    """Something that the model knows but doesn't serve. It is a resemblance, not a diagnosis."""

    class_name: str
    plant_id: str
    name: str
    is_healthy: bool
    probability: float


class Confidence(Schema):
    raw: float
    """The largest probability: the chance that the top class is right."""
    adjusted: float
    """A blend of `raw` and `entropyConfidence`. A score, not a probability."""
    label: Label
    """How sure the top class is, by thresholds on `adjusted`."""
    entropy: float
    class_index: int


class AppliedCalibration(Schema):
    temperature: float
    """The one applied: the base temperature times this photo's factor."""
    entropy: float
    entropy_confidence: float
    """1 − entropy / ln of the class count."""


class ModelName(Schema):
    name: str
    version: str


class PhotoResult(Schema):
    filename: str
    verdict: Verdict
    reasons: list[Reason]
    prediction: Prediction
    """This photo's own top class."""
    used: bool
    """False for a photo that shows no leaf or is too poor, and so was set aside."""


class Diagnosis(Schema):
    verdict: Verdict
    """Show this and `message`, never `predictions[0]` alone."""
    reasons: list[Reason]
    """Never empty when the verdict is `uncertain`."""
    message: str
    predictions: list[Prediction]
    """Likeliest first."""
    confidence: Confidence
    calibration: AppliedCalibration
    disease_probability: float
    """The chance that the leaf is sick, whatever the disease."""
    out_of_scope_probability: float
    """The chance that no class applies. It flattens every probability in the reply."""
    outside_class: OutsideClass | None
    """Null unless one named outside class is likelier than not."""
    plausible_classes: list[int]
    """A conformal set: it holds the true class for 90% of photos like the calibration ones."""
    probabilities: list[float]
    """Of every served class, in class-index order."""
    photos: list[PhotoResult]
    """Each upload's own result, in order."""
    inference_time_ms: float
    """The time in the model, summed over the photos."""
    model: ModelName
