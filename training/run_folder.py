"""A run's checkpoint and model, which belong to one recipe and one set of photos."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from leafcheck.errors import InputError
from training.photos import Photo
from training.recipe import Recipe


class RunFolder:
    def __init__(self, path: Path, recipe: Recipe, photos: Sequence[Photo]) -> None:
        self.path, self.checkpoint, self.model = path, path / "checkpoint.pt", path / "model"
        # Slow to find, and decided by the weights and these alone.
        seen = recipe.export.model_dump(
            include={"size_px", "kept_share", "published_share", "samples"}
        )
        self.neighbours = path / f"neighbours-{'-'.join(map(str, seen.values()))}.pt"
        fingerprint, record = _fingerprint(recipe, photos), path / "fingerprint"
        path.mkdir(parents=True, exist_ok=True)
        if not any(path.iterdir()):
            record.write_text(fingerprint)
        if not record.exists() or record.read_text() != fingerprint:
            raise InputError(
                f"{path} holds something other than a run of these photos and this recipe. "
                "Choose another --run, or delete it."
            )


def save(state: Mapping[str, object], path: Path) -> None:
    """Whole or not at all."""
    torch.save(state, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def _fingerprint(recipe: Recipe, photos: Sequence[Photo]) -> str:
    """Of all that decides the weights."""
    digest = hashlib.sha256(
        recipe.model_dump_json(exclude={"name", "export", "calibration"}).encode()
    )
    for photo in photos:
        digest.update(repr((photo.source, photo.label, photo.detail)).encode())
        digest.update(photo.path.read_bytes())
    return digest.hexdigest()
