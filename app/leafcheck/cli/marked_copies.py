"""Copies of photos that outline where the model noticed symptoms, as the pages do."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from leafcheck.confidence.scaling import Floats
from leafcheck.diagnosis.pipeline import Observation
from leafcheck.errors import InputError
from leafcheck.images import read_photo, upright_picture
from leafcheck.model.session import Model

_SUFFIX = ".marked.jpg"
_LONGEST_PX = 1600
_MARKED_FROM = 0.5
_MAGENTA, _TINT_OPACITY = (255, 0, 200), 28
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
        if seen.output.symptoms is not None:
            _outline(picture, seen.output.symptoms, seen.box)
        copy = self._folder / f"{_absolute(path).relative_to(self._root)}{_SUFFIX}"
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            picture.save(copy, quality=90)
        except OSError as error:
            raise InputError(f"{copy} can't be written ({error.strerror}).") from error


def _absolute(path: Path) -> Path:
    """With no .. in it, but with links kept: a photo may be a link to anywhere."""
    return Path(os.path.normpath(path.absolute()))


def _outline(picture: Image.Image, scores: Floats, box: tuple[float, ...]) -> None:
    left, top, right, bottom = np.round(np.multiply(box, picture.size * 2)).astype(int).tolist()
    size = max(1, right - left), max(1, bottom - top)
    smooth = Image.fromarray(scores.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    marked = np.asarray(smooth) >= _MARKED_FROM
    line = max(1, max(picture.size) // _LINES_ACROSS)
    padded, step = np.pad(marked, line), 2 * line
    inner = padded[step:, line:-line] & padded[:-step, line:-line]
    inner &= padded[line:-line, step:] & padded[line:-line, :-step]
    opacity = marked * np.where(inner, np.uint8(_TINT_OPACITY), np.uint8(255))
    picture.paste(_MAGENTA, (left, top), Image.fromarray(opacity))
