"""A second opinion from the training samples that are like the photo: kernel ridge regression.

It sharpens the answer for a photo like those of one class, and adds nothing for an unfamiliar one.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from training.graph import Graph

_DIMENSIONS, _CENTRES = 256, 3000
_NARROWNESS, _RIDGE = 3.0, 0.05


@dataclass(frozen=True)
class Neighbours:
    axes: Tensor  # (features, dimensions)
    centres: Tensor  # (centres, dimensions), of unit length
    weights: Tensor  # (centres, classes)

    @classmethod
    def fit(cls, features: Tensor, allowed: Tensor) -> "Neighbours":
        """`features` are standardised."""
        axes = torch.linalg.eigh(features.T.cov()).eigenvectors[:, -_DIMENSIONS:]
        points = functional.normalize(features @ axes)
        order = torch.randperm(len(points), generator=torch.Generator().manual_seed(0))
        centres = points[order[:_CENTRES]]
        near, between = ((_NARROWNESS * (rows @ centres.T - 1)).exp() for rows in (points, centres))
        normal = (near.T @ near).double() + _RIDGE * between + 1e-4 * torch.eye(len(centres))
        targets = near.T @ (allowed / allowed.sum(1, keepdim=True))
        return cls(axes, centres, torch.linalg.solve(normal, targets.double()).float())

    def add_vote(self, graph: Graph, features: str, weight: float) -> str:
        """Near `weight` for the class of the photo's neighbours, and near 0 for the others."""
        point = graph("LpNormalization", graph("MatMul", features, self.axes))
        scaled_cosines = graph("MatMul", point, _NARROWNESS * self.centres.T)
        near = graph("Exp", graph("Sub", scaled_cosines, torch.tensor(_NARROWNESS)))
        return graph("MatMul", near, weight * self.weights)
