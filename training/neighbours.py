"""A second opinion from the training samples that are like the photo: kernel ridge regression.

It sharpens the answer for a photo like those of one class, and adds nothing for an unfamiliar one.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from training.graph import Graph

_DIMENSIONS, _CENTRES = 256, 3000
NARROWNESS, _RIDGE = 3.0, 0.05


@dataclass(frozen=True)
class Neighbours:
    mean: Tensor  # (features,)
    spread: Tensor  # (features,)
    axes: Tensor  # (features, dimensions)
    centres: Tensor  # (centres, dimensions), of unit length
    weights: Tensor  # (centres, classes)

    @classmethod
    def fit(cls, pooled: Tensor, allowed: Tensor) -> "Neighbours":
        mean, spread = pooled.mean(0), pooled.std(0) + 1e-6
        features = (pooled - mean) / spread
        axes = torch.linalg.eigh(features.T.cov()).eigenvectors[:, -_DIMENSIONS:]
        points = functional.normalize(features @ axes)
        order = torch.randperm(len(points), generator=torch.Generator().manual_seed(0))
        centres = points[order[:_CENTRES]]
        near, between = ((NARROWNESS * (rows @ centres.T - 1)).exp() for rows in (points, centres))
        normal = (near.T @ near).double() + _RIDGE * between + 1e-4 * torch.eye(len(centres))
        targets = near.T @ (allowed / allowed.sum(1, keepdim=True))
        return cls(
            mean, spread, axes, centres, torch.linalg.solve(normal, targets.double()).float()
        )

    def add_vote(self, graph: Graph, standardised: str, weight: float) -> str:
        """Near `weight` for the class of the photo's neighbours, and near 0 for the others."""
        point = graph("LpNormalization", graph("MatMul", standardised, self.axes))
        scaled_cosines = graph("MatMul", point, NARROWNESS * self.centres.T)
        near = graph("Exp", graph("Sub", scaled_cosines, torch.tensor(NARROWNESS)))
        return graph("MatMul", near, weight * self.weights)
