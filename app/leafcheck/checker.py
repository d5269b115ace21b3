"""Diagnose photos from Python, as POST /identify does."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from PIL import Image, ImageOps

from leafcheck.api import forms
from leafcheck.diagnosis.pipeline import DEFAULT_TOP_K, Observation
from leafcheck.diagnosis.replies import Diagnosis, ModelName
from leafcheck.diagnosis.workers import Workers, printable
from leafcheck.errors import DamagedPhotoError, InputError, PhotoError
from leafcheck.images import MAX_PHOTO_BYTES
from leafcheck.settings import Settings, settings_with

StrPath = str | os.PathLike[str]
Photo = StrPath | bytes | bytearray | memoryview | IO[bytes] | Image.Image

# Far more than a model sees, and within the limit on a photo's bytes.
_LONGEST_SIDE_PX = 1800
_PNG_MODES = ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")


class Checker:
    """A loaded model and its calibration. Threads may share one."""

    def __init__(self, settings: Settings) -> None:
        self._workers = Workers(settings)
        self._pipeline = self._workers.pipeline

    @property
    def model(self) -> ModelName:
        return self._pipeline.model_name

    def identify(
        self,
        photos: Photo | Iterable[Photo],
        *,
        plant_id: str | None = None,
        top_k: int = DEFAULT_TOP_K,
        lang: str = "",
        symptom_map: bool = False,
    ) -> Diagnosis:
        """One answer from a photo, or from a list of up to six photos of one plant.

        Raises PhotoError for a photo that can't be used, and InputError for a wrong argument.
        """
        forms.parse(forms.IdentifyFields, {"topK": top_k})
        plant = self._pipeline.classes.plant_index(plant_id)
        language = self._pipeline.languages.negotiate(lang)
        observations = [
            self._observe(photo, _name(photo) or f"photo {number}")
            for number, photo in enumerate(_listed(photos), 1)
        ]
        return self._pipeline.diagnose(
            observations, plant, top_k, language=language, symptom_map=symptom_map
        )

    def _observe(self, photo: object, name: str) -> Observation:
        try:
            return self._workers.submit(name, _content(photo)).result()
        except PhotoError as error:
            raise type(error)(f'"{name}" {error}.') from None


def load(
    model: StrPath | None = None, calibration: StrPath | None = None, *, threads: int | None = None
) -> Checker:
    """The shipped model, or a model folder. An argument wins over its LEAFCHECK_* variable.

    Raises ModelError if the model or its calibration is unusable.
    """
    return Checker(settings_with(model=model, calibration=calibration, threads=threads))


def _listed(photos: object) -> list[object]:
    # Text, bytes and files can be iterated too.
    is_one = isinstance(photos, str | bytes | bytearray | memoryview) or hasattr(photos, "read")
    listed = list(photos) if isinstance(photos, Iterable) and not is_one else [photos]
    if not 1 <= len(listed) <= forms.MAX_IDENTIFY_PHOTOS:
        raise InputError(
            f"Give 1 to {forms.MAX_IDENTIFY_PHOTOS} photos of one plant, not {len(listed)}. "
            "Each is a path, bytes, a binary file or a PIL image."
        )
    return listed


def _name(photo: object) -> str:
    path = photo if isinstance(photo, str | os.PathLike) else getattr(photo, "name", None)
    return printable(Path(path)) if isinstance(path, str | os.PathLike) else ""


def _content(photo: object) -> bytes | Path:
    if isinstance(photo, str | os.PathLike):
        return Path(photo)
    if isinstance(photo, Image.Image):
        return _as_png(photo)
    if hasattr(photo, "read") and not isinstance(photo, io.TextIOBase):
        photo = photo.read(MAX_PHOTO_BYTES + 1)
    if isinstance(photo, bytes | bytearray | memoryview):
        return bytes(photo)
    raise InputError(
        f"A photo is a path, bytes, a binary file or a PIL image, not {type(photo).__name__}."
    )


def _as_png(image: Image.Image) -> bytes:
    """So that its colours and transparency are treated as a file's would be."""
    file = io.BytesIO()
    try:
        copy = ImageOps.exif_transpose(image)
        if copy.mode not in _PNG_MODES:
            copy = copy.convert("RGB")
            copy.info.pop("icc_profile", None)  # it describes the other mode
        copy.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX), reducing_gap=1)
        copy.save(file, "PNG", compress_level=0, exif=copy.getexif())
    except (OSError, ValueError) as error:
        raise DamagedPhotoError(f"can't be read ({error})") from error
    return file.getvalue()
