"""List the photos of two public sets, laid out as their authors publish them."""

import hashlib
import tomllib
from pathlib import Path

from leafcheck.errors import InputError
from leafcheck.fitting.labels import LAB_SOURCE
from leafcheck.images import find_photos
from leafcheck.taxonomy.labels import FAMILIAR
from training.photos import Photo

_SPELLINGS = tomllib.loads(Path(__file__).with_name("plantdoc_labels.toml").read_text("utf-8"))


def plantvillage_photos(folder: Path) -> list[Photo]:
    """From the authors' repository, or its raw/color folder."""
    colour = folder / "raw" / "color"
    return [
        Photo(path, _drawn_split(path, 0.02, 0.02), LAB_SOURCE, _label(path.parent))
        for path in find_photos(colour if colour.is_dir() else folder)
    ]


def plantdoc_photos(folder: Path) -> list[Photo]:
    """From the authors' repository, keeping their test split."""
    return [
        Photo(path, _drawn_split(path, *shares), "plantdoc", _label(path.parent))
        for name, shares in {"train": (0.12, 0), "test": (0, 1)}.items()
        for path in find_photos(folder / name)
    ]


def _label(folder: Path) -> str:
    if info := FAMILIAR.find(_SPELLINGS.get(folder.name, folder.name)):
        return info.class_name
    raise InputError(f"{folder} isn't named for one of PlantVillage's classes.")


def _drawn_split(path: Path, calibration_share: float, test_share: float) -> str:
    draw = int.from_bytes(hashlib.sha256(path.name.encode()).digest()[:4]) / 2**32
    if draw < calibration_share:
        return "calibration"
    return "test" if draw < calibration_share + test_share else "train"
