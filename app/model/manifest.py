"""A model folder's manifest: what the model's inputs and outputs mean."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from app.errors import InputError, ModelError
from app.model.classes import MOST_CLASSES, Classes
from app.model.labels import ClassInfo, describe
from app.schema import Schema, invalid_as

Document = TypeVar("Document", bound=BaseModel)


class Manifest(Schema):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    name: str = "custom"
    version: str = "1"
    file: str = "model.onnx"
    labels: list[str] = Field(min_length=2, max_length=MOST_CLASSES)
    """In the order of the model's first output."""
    plant: str | None = None
    """The plant of the labels that name none."""
    outside: list[str] = []
    """Labels that the model knows but doesn't serve. Catch-alls such as other_plant never are."""
    healthy: list[str] = []
    """Labels that mean a healthy leaf without saying "healthy"."""
    names: dict[str, str] = {}
    """Everyday names, by label."""
    input_size: int = Field(ge=16, le=2048)
    layout: Literal["NCHW", "NHWC"]
    scale: PositiveFloat = 255
    """The model is fed (RGB byte / scale − mean) / std."""
    mean: tuple[float, float, float] = (0, 0, 0)
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1, 1, 1)
    output: Literal["logits", "probabilities"] | None = None
    """Found by probing when left out."""
    signals: list[str] = []
    """Names for the columns of an output called `signals`."""

    def classes(self) -> tuple[Classes, list[ClassInfo]]:
        """The classes, and the class of each label."""
        try:
            listed = [describe(label, self.plant) for label in self.labels]
            for label in self.healthy:
                at = self._position(label, listed)
                listed[at] = replace(listed[at], disease_id=None, name="Healthy", is_healthy=True)
            for label, name in self.names.items():
                at = self._position(label, listed)
                listed[at] = replace(listed[at], name=name)
            outside = {listed[self._position(label, listed)] for label in self.outside}
            outside |= {info for info in listed if not info.is_named}
            return Classes(
                [info for info in listed if info not in outside],
                [info for info in listed if info in outside],
            ), listed
        except InputError as error:
            raise ModelError(f"The model's labels are wrong. {error}") from error

    def _position(self, label: str, listed: list[ClassInfo]) -> int:
        class_name = describe(label, self.plant).class_name
        for at, info in enumerate(listed):
            if info.class_name == class_name:
                return at
        raise InputError(f"{label!r} is not one of the labels.")


def read_document(kind: type[Document], path: Path) -> Document:
    try:
        with invalid_as(ModelError, f"{path} is not valid"):
            return kind.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ModelError(f"{path} can't be read ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        raise ModelError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
