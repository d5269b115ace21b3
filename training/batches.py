"""Hold every sample on the training device, and draw varied batches of them."""

import os
from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from training import augment
from training.recipe import Recipe
from training.samples import Sampler

# How common a class is taken to be, relative to the others, in a source that never shows it.
_ABSENT_CLASS_PRIOR = 0.2


@dataclass(frozen=True)
class Batch:
    pixels: Tensor  # (batch, 3, height, width), from 0 to 1
    suspect: Tensor  # (batch, 1, height, width): 0 where there are surely no symptoms
    allowed: Tensor  # (batch, classes)
    # Added to the logits in training alone. It accounts for how often the source shows each
    # class, so that the network needn't learn "this camera, so not that class".
    log_prior: Tensor
    damage: Tensor


class _Samples(Dataset[tuple[np.ndarray, np.ndarray, float]]):
    """The real photos, then the composed ones."""

    def __init__(self, sampler: Sampler, recipe: Recipe) -> None:
        self.sampler, self.seed = sampler, recipe.seed
        self.kinds = [kind for kind, made in recipe.composed.items() for _ in range(made.count)]

    def __len__(self) -> int:
        return len(self.sampler.photos) + len(self.kinds)

    def __getitem__(self, row: int) -> tuple[np.ndarray, np.ndarray, float]:
        made = row - len(self.sampler.photos)
        if made < 0:
            sample = self.sampler.real(row)
        else:
            rng = np.random.default_rng([self.seed, made])
            sample = self.sampler.composed(self.kinds[made], rng)
        sample.picture.putalpha(sample.suspect or 255)
        return np.array(sample.picture).transpose(2, 0, 1), sample.allowed, sample.damage


class Batches:
    def __init__(self, sampler: Sampler, recipe: Recipe, device: torch.device) -> None:
        samples, self._size_px = _Samples(sampler, recipe), max(recipe.teacher.sizes_px)
        shape = (len(samples), 4, recipe.stored_px, recipe.stored_px)
        self._pictures = torch.empty(shape, dtype=torch.uint8, device=device)
        allowed, damage = [], []
        loader = DataLoader(samples, 32, num_workers=os.cpu_count() or 0)
        parts = zip(self._pictures.split(32), loader, strict=True)
        for rows, part in track(parts, "Reading and composing photos", len(loader)):
            rows.copy_(part[0])
            allowed.append(part[1])
            damage.append(part[2].float())
        self._allowed, self._damage = torch.cat(allowed).to(device), torch.cat(damage).to(device)

        made = [recipe.composed[kind] for kind in samples.kinds]
        weights = [*sampler.weights, *(one.share / one.count for one in made)]
        priors = np.pad(_log_priors(sampler), ((0, len(made)), (0, 0)))
        self._weights = torch.tensor(weights, dtype=torch.float32, device=device)
        self._log_priors = torch.tensor(priors, dtype=torch.float32, device=device)

    def draw(self, count: int, smallest_area: float = 0.4) -> Batch:
        rows = torch.multinomial(self._weights, count, replacement=True)
        parts = augment.crop(self._pictures[rows] / 255, self._size_px, smallest_area)
        targets = self._allowed[rows], self._log_priors[rows], self._damage[rows]
        return Batch(augment.relight(parts[:, :3]), parts[:, 3:], *targets)

    def blends(self, count: int) -> Tensor:
        """Close crops that show through one another: new pictures, which only a teacher labels."""
        pixels = self.draw(count, smallest_area=0.1).pixels
        return pixels.lerp(pixels.roll(1, 0), torch.rand_like(pixels[:, :1, :1, :1]) ** 2 / 2)


def _log_priors(sampler: Sampler) -> np.ndarray:
    shares = sampler.allowed * (sampler.weights / sampler.allowed.sum(axis=1))[:, None]
    priors = np.zeros_like(shares)
    for source in set(sampler.sources):
        own = sampler.sources == source
        totals = shares[own].sum(axis=0)
        priors[own] = np.log(np.maximum(totals / totals[totals > 0].mean(), _ABSENT_CLASS_PRIOR))
    return priors
