"""What the networks see: local contrast, which no offset, gain or distant pixel can change."""

import torch
from torch import Tensor
from torch.nn import functional

# A wide neighbourhood tells bright from dim. A narrow one shows a dim cone beside a bright one.
_SIGMAS_PX = (14.0, 3.5)
PLANES_PER_CHANNEL = len(_SIGMAS_PX)


def gaussian_matrix(length: int, sigma_px: Tensor) -> Tensor:
    """Multiplying by it blurs along one axis. For one sigma (n, n), for a batch (..., n, n)."""
    position = torch.arange(length, device=sigma_px.device, dtype=torch.float32)
    exponent = 0.5 * ((position[:, None] - position) / sigma_px) ** 2
    # Exact zeros in the tails: denormal numbers are a hundred times slower on a CPU.
    weights = torch.exp(-exponent.clamp(max=12)) * (exponent < 8)
    return weights / weights.sum(-1, keepdim=True)


def standardised(images: Tensor, known: Tensor) -> Tensor:
    count = known.sum((2, 3), keepdim=True).clamp(min=1)
    centred = (images - (images * known).sum((2, 3), keepdim=True) / count) * known
    return centred / (centred.square().sum((2, 3), keepdim=True) / count).sqrt().clamp(min=1e-20)


def local_contrast(images: Tensor) -> Tensor:
    """From (batch, channel, y, x) with NaN for no data, to two planes for each channel.

    Both sides must be multiples of 4.
    """
    known = images.isfinite().float()
    values = standardised(images.nan_to_num(0, 0, 0), known)
    moments = torch.cat([known, values, values.square()], 1)
    planes, floor = [], torch.tensor(1e-4, device=images.device)
    halved = functional.avg_pool2d(moments, 2)
    for sigma_px, pooled in zip(
        _SIGMAS_PX, (functional.avg_pool2d(halved, 2), halved), strict=True
    ):
        sigma = torch.tensor(sigma_px * pooled.shape[2] / images.shape[2], device=images.device)
        down, across = (gaussian_matrix(side, sigma) for side in pooled.shape[2:])
        weight, total, squares = (down @ pooled @ across.T).chunk(3, 1)
        mean = total / weight.clamp(min=1e-6)
        variance = (squares / weight.clamp(min=1e-6) - mean.square()).clamp(min=0)
        gain = (variance + _enlarged(floor, variance)).rsqrt()
        planes.append((values - _enlarged(mean, values)) * _enlarged(gain, values) * known)
        floor = 0.02 * variance + 1e-5
    return torch.stack(planes, 2).flatten(1, 2).clamp(-8, 8)


def _enlarged(small: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(small, like.shape[2:], mode="bilinear") if small.ndim else small
