"""The fields that clients send."""

from typing import Any, TypeVar

from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticKnownError

from leafcheck.confidence.params import CalibrationParams, SeriesParams
from leafcheck.diagnosis.pipeline import DEFAULT_TOP_K
from leafcheck.errors import InputError
from leafcheck.schema import Schema, invalid_as
from leafcheck.taxonomy.classes import Classes

MAX_IDENTIFY_PHOTOS = 6
MAX_SERIES_PHOTOS = 64

# A client that was written for PlantVillage's classes also works with a model that has fewer.
_LEAST_TOP_K_LIMIT = 38

PLANT_ID_MEANING = "The plant, if known, in any letter case: `other` for one that isn't covered, or"


def top_k_limit(classes: Classes) -> int:
    return max(_LEAST_TOP_K_LIMIT, len(classes))


class PhotoFields(Schema):
    """What may come with any photos."""

    plant_id: str = Field(default="", description=PLANT_ID_MEANING)

    @property
    def needs_preview(self) -> bool:
        return False


class IdentifyFields(PhotoFields):
    top_k: int = Field(default=DEFAULT_TOP_K, ge=1)
    """How many predictions to list, at most. The default is 5."""
    symptom_map: bool = False
    """Add `photos[].symptomMap`."""
    preview: bool = False
    """Add `photos[].preview`, for formats that a browser can't show."""
    lang: str = ""
    """The language of the words, such as `es`. It wins over `Accept-Language`."""

    @property
    def needs_preview(self) -> bool:
        return self.preview

    @field_validator("top_k")
    @classmethod
    def _check_limit(cls, top_k: int, info: ValidationInfo) -> int:
        if info.context and top_k > (limit := top_k_limit(info.context)):
            raise PydanticKnownError("less_than_equal", {"le": limit})
        return top_k


class FeedbackFields(PhotoFields):
    label: str
    """What the photo really shows, spelt as in a table of labels: `Tomato___Late_blight`."""

    @property
    def needs_preview(self) -> bool:
        """It is what is kept: small, upright, and with no metadata."""
        return True


def _without_defaults(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():
        field.pop("default", None)


class SeriesOverrides(SeriesParams, json_schema_extra=_without_defaults):
    """A field that is left out takes its value from /calibration-params."""

    def applied_to(self, params: CalibrationParams) -> CalibrationParams:
        given = self.model_fields_set & set(SeriesParams.model_fields)
        return params.model_copy(update={name: getattr(self, name) for name in given})


class SeriesFields(SeriesOverrides, PhotoFields):
    pass


Fields = TypeVar("Fields", bound=PhotoFields)


def parse(kind: type[Fields], classes: Classes, sent: dict[str, object]) -> Fields:
    known = [field.alias for field in kind.model_fields.values()]
    if unknown := [f'"{name}"' for name in sent if name not in known]:
        raise InputError(
            f"This route has no field {' or '.join(unknown)}. "
            f"Besides the photos, it takes {', '.join(map(str, known))}."
        )
    with invalid_as(InputError, "A field is wrong"):
        return kind.model_validate(sent, context=classes)
