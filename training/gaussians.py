"""One Gaussian a class over the pooled features: a second opinion, and a measure of novelty."""

from dataclasses import dataclass

import torch
from torch import Tensor

_RIDGE = 0.3
_FEWEST_SAMPLES = 8


@dataclass(frozen=True)
class Gaussians:
    centre: Tensor  # (features,)
    spread: Tensor  # (features,)
    whitening: Tensor  # (features, features), for standardised features
    means: Tensor  # (fitted classes, features), whitened
    fitted: Tensor  # (classes,): whether it had enough samples

    @classmethod
    def fit(cls, pooled: Tensor, allowed: Tensor) -> "Gaussians":
        centre, spread = pooled.mean(0), pooled.std(0) + 1e-6
        members = allowed & (allowed.sum(1, keepdim=True) == 1)
        counts = members.sum(0)
        fitted = counts >= counts.max().clamp(max=_FEWEST_SAMPLES)
        used = members[:, fitted].any(1)
        rows, members = ((pooled - centre) / spread)[used], members[used][:, fitted].float()
        means = members.T @ rows / counts[fitted, None]
        covariance = (rows - members @ means).T.double().cov(correction=0)
        ridged = covariance + _RIDGE * torch.eye(len(centre))
        whitening = torch.linalg.inv(torch.linalg.cholesky(ridged)).T.float()
        return cls(centre, spread, whitening, means @ whitening, fitted)
