"""The answer about one plant, as the service and the command line give it."""

from typing import Self

from pydantic import MISSING, ConfigDict

from leafcheck.confidence.entropy import Label
from leafcheck.confidence.scaling import Floats
from leafcheck.confidence.verdict import Reason, Verdict
from leafcheck.schema import Schema
from leafcheck.taxonomy.classes import Classes, LeafClass
from leafcheck.text.languages import Language, negotiate
from leafcheck.text.names import PlantName, named
from leafcheck.text.situations import MessageKey


class Prediction(PlantName, LeafClass):
    probability: float

    @classmethod
    def of(
        cls, index: int, probabilities: Floats, classes: Classes, language: Language | None = None
    ) -> Self:
        fields = dict(classes[index]) | named(classes[index], language or negotiate())
        return cls(**fields, probability=probabilities[index])


class OutsideClass(PlantName):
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


class SymptomMap(Schema):
    """Where the model noticed symptoms. It is no measure of severity."""

    box: tuple[float, float, float, float]
    """The left, top, right and bottom of what the model saw, as fractions of the upright photo."""
    cells: list[list[float]]
    """Rows of scores from 0 to 1 across the box."""
    outlines: list[list[tuple[float, float]]]
    """Closed lines around the scores over 0.5, as x and y in fractions of the upright photo."""


class PhotoResult(Schema):
    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    filename: str
    verdict: Verdict
    reasons: list[Reason]
    prediction: Prediction
    """This photo's own top class."""
    used: bool
    """False for a photo that was set aside: no leaf, too poor, or perhaps of another plant."""
    taken_at: str | None
    """The capture time by the camera's clock, as 2026-05-31T14:30:00, if the file has one."""
    symptom_map: SymptomMap | MISSING | None = MISSING
    """Only with `symptomMap=true`. Null for a model that gives no map."""
    preview: str | MISSING = MISSING
    """Only with `preview=true`: a small upright JPEG of the whole photo, as a data URL."""


class Diagnosis(Schema):
    verdict: Verdict
    """Show this and `message`, never `predictions[0]` alone."""
    reasons: list[Reason]
    """Never empty when the verdict is `uncertain`."""
    message: str
    message_key: MessageKey
    """Which message it is, for a client with its own words. Notes of photos set aside follow it."""
    predictions: list[Prediction]
    """Likeliest first."""
    confidence: Confidence
    calibration: AppliedCalibration
    disease_probability: float
    """The chance that the leaf is sick: the sum of every disease's chance, served or not."""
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
