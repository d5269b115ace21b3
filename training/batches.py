"""Draw varied batches of samples, each decided by its number so that a run can resume."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from leafcheck.cpus import usable_cpus
from training import augment
from training.recipe import Phase, Recipe
from training.samples import Sampler


class Batch(NamedTuple):
    pixels: Tensor  # (batch, 3, height, width), from 0 to 1
    suspect: Tensor  # (batch, 1, height, width): 0 where there are surely no symptoms
    allowed: Tensor  # (batch, classes)
    log_prior: Tensor  # (batch, classes)
    damage: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


class Batches(Dataset[Batch]):
    def __init__(self, sampler: Sampler, recipe: Recipe, phases: Sequence[Phase]) -> None:
        """`phases` holds the phase of each batch."""
        self._sampler, self._recipe, self._phases = sampler, recipe, phases

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, number])
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        phase = self._phases[number]
        samples = [self._sampler.any(self._recipe.composed, rng) for _ in range(self._recipe.batch)]
        pictures = torch.tensor(np.array([sample.with_suspect() for sample in samples]))
        priors = [np.broadcast_to(sample.log_prior, sample.allowed.shape) for sample in samples]
        size_px = phase.sizes_px[number % len(phase.sizes_px)]
        parts = augment.crop(pictures.permute(0, 3, 1, 2) / 255, size_px)
        return Batch(
            augment.relight(parts[:, :3]),
            parts[:, 3:],
            torch.tensor(np.array([sample.allowed for sample in samples])),
            torch.tensor(np.array(priors, np.float32)),
            torch.tensor([float(sample.damage) for sample in samples]),
        )

    def starting_at(self, first: int) -> Iterable[Batch]:
        numbers, workers = range(first, len(self._phases)), max(1, usable_cpus() // 2)
        return DataLoader(self, batch_size=None, sampler=numbers, num_workers=workers)
