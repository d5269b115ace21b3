"""Vary a batch of pictures as cameras, light and hands do. Values run from 0 to 1."""

import torch
from torch import Tensor
from torch.nn import functional

_SMALLEST_AREA = 0.4


def crop(pictures: Tensor, size_px: int) -> Tensor:
    """A random part of each, stretched to a square, then mirrored and turned at random."""
    area, aspect, mirror, quarters, tilt, tilted, *shift = torch.rand(
        8, len(pictures), device=pictures.device
    )
    area, aspect = _SMALLEST_AREA + area * (1.15 - _SMALLEST_AREA), (0.8 * aspect - 0.4).exp()
    sides = torch.stack([area * aspect, area / aspect], 1).sqrt().clamp(max=1)
    centre = (1 - sides) * (2 * torch.stack(shift, 1) - 1)
    # Half stay upright, as whole plants are.
    angle = torch.pi / 2 * ((8 * quarters - 3).floor().clamp(min=0) + (tilt - 0.5) * (tilted < 0.3))
    cos, sin, flip = angle.cos(), angle.sin(), (mirror - 0.5).sign()
    turn = torch.stack([cos * flip, -sin, sin * flip, cos], 1).view(-1, 2, 2)
    affine = torch.cat([sides[..., None] * turn, centre[..., None]], 2)
    grid = functional.affine_grid(affine, [*pictures.shape], False)
    parts = functional.grid_sample(pictures, grid, "bilinear", "reflection", False)
    return functional.interpolate(parts, size_px, mode="bicubic", antialias=True)


def relight(pixels: Tensor) -> Tensor:
    """Change white balance, exposure, shade, saturation, contrast and sharpness."""
    count, device = len(pixels), pixels.device
    strength = (2 * torch.rand(count, 1, 1, 1, device=device) + 0.2).clamp(max=1)

    def noise(spread: float, *shape: int) -> Tensor:
        return strength * spread * torch.randn(count, *(shape or (1, 1, 1)), device=device)

    warmth = noise(0.08)
    light = torch.cat([0.7 * warmth, 0 * warmth, -warmth], 1) + noise(0.035, 3, 1, 1) + noise(0.2)
    shade = functional.interpolate(noise(1, 1, 4, 4), pixels.shape[2:], mode="bicubic")
    light = light + noise(0.15) * (shade * noise(4)).tanh()
    pixels = (pixels * light.exp()).clamp(1e-4, 1) ** noise(0.16).exp()
    grey = pixels.mean(1, keepdim=True)
    softened = functional.avg_pool2d(pixels, 3, 1, 1, count_include_pad=False)
    pixels = softened.lerp(pixels, noise(0.5).exp())
    pixels = grey.lerp(pixels, noise(0.25).exp())
    return grey.mean((2, 3), keepdim=True).lerp(pixels, noise(0.14).exp()).clamp(0, 1)
