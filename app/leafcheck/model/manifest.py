"""A model folder's manifest: what the model's inputs and outputs mean."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import BeforeValidator, ConfigDict, Field, PositiveFloat

from leafcheck.errors import InputError, ModelError
from leafcheck.images import Framing
from leafcheck.model import huggingface
from leafcheck.model.documents import read_keys
from leafcheck.schema import Schema, invalid_as
from leafcheck.taxonomy.classes import MOST_CLASSES, Classes
from leafcheck.taxonomy.labels import ClassInfo, describe

FILE_NAME = "manifest.json"

Side = Annotated[int, Field(ge=16, le=2048)]


def _for_each_channel(value: Any) -> Any:
    return (value,) * 3 if isinstance(value, int | float) else value


_PER_CHANNEL = BeforeValidator(_for_each_channel)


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
    input_size: Side | tuple[Side, Side]
    """The side of a square, or the height and width."""
    crop: float | None = Field(default=None, ge=0.25, le=1)
    """The share of the photo's middle that is kept. Without it, the photo is stretched."""
    squash: bool = False
    """Stretch the photo before it is cropped."""
    interpolation: Literal["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"] = (
        "bicubic"
    )
    channels: Literal["RGB", "BGR"] = "RGB"
    layout: Literal["NCHW", "NHWC"]
    scale: PositiveFloat = 255
    """The model is fed (byte / scale − mean) / std, all in the order of `channels`."""
    mean: Annotated[tuple[float, float, float], _PER_CHANNEL] = (0, 0, 0)
    std: Annotated[tuple[PositiveFloat, PositiveFloat, PositiveFloat], _PER_CHANNEL] = (1, 1, 1)
    output: Literal["logits", "probabilities"] | None = None
    """Found by probing when left out."""
    signals: list[str] = []
    """Names for the columns of an output called `signals`."""

    def framing(self) -> Framing:
        size = self.input_size
        height, width = (size, size) if isinstance(size, int) else size
        resample = Image.Resampling[self.interpolation.upper()]
        return Framing(width, height, self.crop, resample, self.squash)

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


def read_manifest(folder: Path) -> Manifest:
    """A manifest that lists no labels is laid over the folder's Hugging Face files."""
    path, is_hugging_face = folder / FILE_NAME, (folder / huggingface.CONFIG).exists()
    if not (path.exists() or is_hugging_face):
        raise ModelError(
            f"{folder} is not a model folder: it needs a {FILE_NAME}, or Hugging Face's "
            "config.json and preprocessor_config.json."
        )
    keys, subject = read_keys(path) if path.exists() else {}, str(path)
    if is_hugging_face and "labels" not in keys:
        keys, subject = huggingface.manifest_keys(folder) | keys, f"The model in {folder}"
    with invalid_as(ModelError, f"{subject} is not valid"):
        return Manifest.model_validate(keys)
