"""Read a Hugging Face folder's config.json and preprocessor_config.json as manifest keys."""

import re
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image
from pydantic import BaseModel, PositiveFloat, PositiveInt, model_validator

from leafcheck.errors import ModelError
from leafcheck.model.documents import read_document

CONFIG = "config.json"
_PREPROCESSOR = "preprocessor_config.json"
_USUAL_FILES = ("model.onnx", "onnx/model.onnx")

# Older files give a size as one number. These processors read it as the shorter side.
_SIZED_BY_SHORTER_SIDE = ("bit", "clip", "convnext", "levit", "mobile", "poolformer")
_CONVNEXT_STRETCHES_FROM_PX = 384


class _Config(BaseModel):
    id2label: dict[int, str]


class _Size(BaseModel):
    height: PositiveInt | None = None
    width: PositiveInt | None = None
    shortest_edge: PositiveInt | None = None

    @model_validator(mode="after")
    def _check_given(self) -> Self:
        if not (self.shortest_edge or (self.height and self.width)):
            raise ValueError("it needs a height and a width, or a shortest_edge")
        return self


class _Preprocessor(BaseModel):
    image_processor_type: str = ""
    feature_extractor_type: str = ""
    size: PositiveInt | _Size
    do_center_crop: bool | None = False
    crop_size: PositiveInt | _Size | None = None
    crop_pct: PositiveFloat | None = None
    resample: Image.Resampling = Image.Resampling.BILINEAR
    do_rescale: bool = True
    rescale_factor: PositiveFloat = 1 / 255
    rescale_offset: bool = False
    do_normalize: bool | None = True
    image_mean: float | tuple[float, float, float] | None = None
    image_std: float | tuple[float, float, float] | None = None
    include_top: bool = False
    do_flip_channel_order: bool = True

    @property
    def family(self) -> str:
        return (self.image_processor_type or self.feature_extractor_type).lower()


def manifest_keys(folder: Path) -> dict[str, Any]:
    preprocessor = read_document(_Preprocessor, folder / _PREPROCESSOR)
    return {
        "name": folder.resolve().name,
        "file": _onnx_file(folder),
        "labels": _labels(folder / CONFIG),
        "layout": "NCHW",
        "interpolation": preprocessor.resample.name.lower(),
        **_framing(preprocessor),
        **_normalisation(preprocessor),
    }


def _onnx_file(folder: Path) -> str:
    found = [path for place in ("", "onnx/") for path in folder.glob(f"{place}*.onnx")]
    names = [path.relative_to(folder).as_posix() for path in found]
    return names[0] if len(names) == 1 else min({*names} & {*_USUAL_FILES}, default="model.onnx")


def _labels(path: Path) -> list[str]:
    labels = read_document(_Config, path).id2label
    if sorted(labels) != list(range(len(labels))):
        raise ModelError(f"{path} is not valid: id2label must number its labels from 0.")
    if all(re.fullmatch(r"LABEL_\d+", label) for label in labels.values()):
        raise ModelError(f"{path} doesn't name the classes: put their names in its id2label.")
    return [labels[index] for index in range(len(labels))]


def _sides(size: int | _Size) -> tuple[int, int]:
    if isinstance(size, int):
        return size, size
    return size.height or size.shortest_edge or 0, size.width or size.shortest_edge or 0


def _framing(steps: _Preprocessor) -> dict[str, Any]:
    resized, family = _sides(steps.size), steps.family
    keeps_shape = (
        family.startswith(_SIZED_BY_SHORTER_SIDE)
        if isinstance(steps.size, int)
        else bool(steps.size.shortest_edge)
    )
    # These resize to more than `size`, so that the crop is a share of it.
    share = steps.crop_pct or (0.875 if family.startswith(("convnext", "levit")) else 1)
    if family.startswith("convnext"):
        is_cropped = resized[0] < _CONVNEXT_STRETCHES_FROM_PX
        return {"inputSize": resized, "crop": share if is_cropped else None}
    if not (steps.do_center_crop and steps.crop_size):
        return {"inputSize": resized, "crop": 1 if keeps_shape else None}
    cropped = _sides(steps.crop_size)
    crop = min(1, share * max(cropped[0] / resized[0], cropped[1] / resized[1]))
    return {"inputSize": cropped, "crop": crop, "squash": not keeps_shape}


def _normalisation(steps: _Preprocessor) -> dict[str, Any]:
    mean, std = np.zeros(3), np.ones(3)
    is_mobilevit = steps.family.startswith("mobilevit")  # it takes plain BGR
    if steps.do_normalize and not is_mobilevit:
        if steps.image_mean is None or steps.image_std is None:
            raise ModelError(f"{_PREPROCESSOR} normalises, so it needs image_mean and image_std.")
        mean, std = mean + steps.image_mean, std * steps.image_std
    # EfficientNet's processor may subtract 1 first, and divide by the deviation a second time.
    if steps.do_rescale and steps.rescale_offset:
        mean = mean + 1
    if steps.include_top and steps.image_std:
        std = std * steps.image_std
    order = slice(None, None, -1 if is_mobilevit and steps.do_flip_channel_order else 1)
    return {
        "scale": 1 / steps.rescale_factor if steps.do_rescale else 1,
        "mean": mean[order].tolist(),
        "std": std[order].tolist(),
        "channels": "RGB"[order],
    }
