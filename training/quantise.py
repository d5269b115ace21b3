"""Turn a linear layer's weights into 7-bit integers with as little change of output as possible."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

# On AVX2 without VNNI, onnxruntime adds two u8 × s8 products in a saturating int16.
# 2 × 255 × 63 fits in it, so the graph gives the same answer on every x86 core.
WEIGHT_LIMIT = 63
_DAMPING = 0.02


@dataclass(frozen=True)
class InputStatistics:
    """What one layer's inputs look like on real photos."""

    peak: Tensor  # (inputs,)
    mean: Tensor  # (inputs,)
    covariance: Tensor  # (inputs, inputs)

    @classmethod
    def of(cls, inputs: Tensor) -> "InputStatistics":
        rows = inputs.flatten(0, -2).float()
        with torch.autocast("cpu", enabled=False):
            return cls(rows.abs().amax(0), rows.mean(0), rows.T.cov(correction=0))


@dataclass(frozen=True)
class QuantisedLayer:
    """output = (input / divisor) @ (integers · scale) + bias."""

    divisor: Tensor  # (inputs,)
    integers: Tensor  # (inputs, outputs)
    scale: Tensor  # (outputs,)
    bias: Tensor  # (outputs,)


@torch.no_grad()
def observe(network: nn.Module, pixels: Tensor) -> dict[nn.Module, InputStatistics]:
    statistics = {}

    def record(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        statistics[layer] = InputStatistics.of(inputs[0])

    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    network(pixels)
    for hook in hooks:
        hook.remove()
    return statistics


@torch.no_grad()
def quantise(weight: Tensor, bias: Tensor, inputs: InputStatistics) -> QuantisedLayer:
    """`weight` is (outputs, inputs), as torch keeps it."""
    # Activations share one scale, so channels with outliers are shrunk and their weights grown.
    divisor = (inputs.peak / inputs.peak.median()).clamp(min=1) ** 0.8
    smoothed = (weight * divisor).T.contiguous()
    scale = smoothed.abs().amax(0).clamp(min=1e-12) / WEIGHT_LIMIT
    covariance = inputs.covariance / torch.outer(divisor, divisor)
    integers = _round_with_feedback(smoothed / scale, covariance)
    drift = (inputs.mean / divisor) @ (integers * scale - smoothed)
    return QuantisedLayer(divisor, integers.to(torch.int8), scale, bias - drift)


def _round_with_feedback(weights: Tensor, covariance: Tensor, chunk: int = 64) -> Tensor:
    """Round one input's weights at a time, and let later inputs absorb the error (as in GPTQ)."""
    damped = covariance.double() + _DAMPING * covariance.diagonal().mean() * torch.eye(
        len(covariance)
    )
    feedback = torch.linalg.cholesky(torch.linalg.inv(damped), upper=True).float()
    for start in range(0, len(weights), chunk):
        end = min(start + chunk, len(weights))
        errors = torch.empty_like(weights[start:end])
        for row in range(start, end):
            rounded = weights[row].round().clamp(-WEIGHT_LIMIT, WEIGHT_LIMIT)
            errors[row - start] = (weights[row] - rounded) / feedback[row, row]
            weights[row] = rounded
            weights[row + 1 : end] -= torch.outer(feedback[row, row + 1 : end], errors[row - start])
        weights[end:] -= feedback[start:end, end:].T @ errors
    return weights
