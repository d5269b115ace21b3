"""Copies of photos that outline where the model noticed symptoms, as the pages do."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from leafcheck.diagnosis.pipeline import Observation
from leafcheck.errors import InputError
from leafcheck.images import read_photo, upright_picture
from leafcheck.model.session import Model

_SUFFIX = ".marked.jpg"
_LONGEST_PX = 1600
_MAGENTA = (255, 0, 200)
_LINES_ACROSS = 200  # the long side, in widths of the line


class MarkedCopies:
    """Each copy keeps its path below what the inputs have in common, so no two share a name."""

    def __init__(self, folder: Path, inputs: Sequence[Path], model: Model) -> None:
        blank = np.zeros((model.framing.height, model.framing.width, 3), np.uint8)
        if model.run(blank).symptoms is None:
            raise InputError("--marked needs a model with a `symptoms` output; this one has none.")
        self._folder = folder
        self._root = os.path.commonpath(
            [_absolute(path if path.is_dir() else path.parent) for path in inputs]
        )

    @staticmethod
    def is_one(path: Path) -> bool:
        return path.name.endswith(_SUFFIX)

    def save(self, path: Path, seen: Observation) -> None:
        picture = upright_picture(read_photo(path), _LONGEST_PX)
        if symptom_map := seen.symptom_map():
            _draw(symptom_map.outlines, picture)
        copy = self._folder / f"{_absolute(path).relative_to(self._root)}{_SUFFIX}"
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            picture.save(copy, quality=90)
        except OSError as error:
            raise InputError(f"{copy} can't be written ({error.strerror}).") from error


def _absolute(path: Path) -> Path:
    """With no .. in it, but with links kept: a photo may be a link to anywhere."""
    return Path(os.path.normpath(path.absolute()))


def _draw(outlines: list[list[tuple[float, float]]], picture: Image.Image) -> None:
    pen, width = ImageDraw.Draw(picture), max(1, max(picture.size) // _LINES_ACROSS)
    for outline in outlines:
        points = [(x * picture.width, y * picture.height) for x, y in outline]
        pen.line(points, _MAGENTA, width, "curve")
