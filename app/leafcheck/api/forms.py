"""The fields that clients send."""

from typing import Any, TypeVar

from pydantic import Field

from leafcheck.confidence.params import CalibrationParams, SeriesParams
from leafcheck.diagnosis.pipeline import DEFAULT_TOP_K
from leafcheck.errors import InputError
from leafcheck.schema import Schema, invalid_as

MAX_IDENTIFY_PHOTOS = 6
MAX_SERIES_PHOTOS = 64

PLANT_ID_MEANING = "The plant, if known, in any letter case: `other` for one that isn't covered, or"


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


def parse(kind: type[Fields], sent: dict[str, object]) -> Fields:
    known = [field.alias for field in kind.model_fields.values()]
    if unknown := [f'"{name}"' for name in sent if name not in known]:
        raise InputError(
            f"This route has no field {' or '.join(unknown)}. "
            f"Besides the photos, it takes {', '.join(map(str, known))}."
        )
    with invalid_as(InputError, "A field is wrong"):
        return kind.model_validate(sent)
