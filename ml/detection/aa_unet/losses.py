"""Targets from the Voronoi cells, and losses that count only what was graded."""

import torch
from torch import Tensor
from torch.nn import functional

from ml.cells import CELL_RADIUS_IN_SPACINGS
from ml.detection.aa_unet.batches import Batch
from ml.detection.aa_unet.network import FLOW, HEAT, INSIDE, SPACING_OCTAVES, STRIDE_PX

_HEAT_SIGMA_IN_SPACINGS = 0.18
_HEAT_SIGMA_RANGE_PX = (1.0, 2.5)
_FLOW_WEIGHT, _INSIDE_WEIGHT, _HEAT_WEIGHT = 0.5, 0.25, 4.0


def unet_loss(outputs: Tensor, batch: Batch) -> Tensor:
    distance_px = batch.distance_px
    inside = (batch.distance_in_spacings <= CELL_RADIUS_IN_SPACINGS).float()
    # In a convex cell, Cellpose's diffusion flows point at the centre, so no diffusion is run.
    flows = batch.to_centre_px * (inside / distance_px.clamp(min=1))[:, :, None]
    per_pixel = (
        _FLOW_WEIGHT * (outputs[:, :, FLOW] - flows).square().mean(2)
        + _INSIDE_WEIGHT * _cross_entropy(outputs[:, :, INSIDE], inside)
        + _HEAT_WEIGHT * _cross_entropy(outputs[:, :, HEAT], _heat(batch))
    )
    return _mean(per_pixel, batch.graded)


def heat_error(outputs: Tensor, batch: Batch) -> Tensor:
    """The heat map's mean squared error. Unlike the loss, it is 0 for a perfect answer."""
    return _mean((outputs[:, :, HEAT].sigmoid() - _heat(batch)).square(), batch.graded)


def _heat(batch: Batch) -> Tensor:
    sigma_px = (_HEAT_SIGMA_IN_SPACINGS * batch.spacing_px).clamp(*_HEAT_SIGMA_RANGE_PX)
    return torch.exp(-0.5 * (batch.distance_px / sigma_px[..., None, None]).square().clamp(max=30))


def spacing_loss(outputs: Tensor, batch: Batch) -> Tensor:
    octaves = torch.tensor(SPACING_OCTAVES, device=outputs.device)
    error = batch.spacing_px[:, :1].log2() - octaves
    # A Gaussian over the classes, scaled to sum to 1 inside their range. The rest is "none".
    shares = torch.exp(-0.5 * (error / 0.16).square().clamp(max=30)) / 1.605
    near = functional.avg_pool2d((batch.distance_in_spacings[:, :1] < 1.5).float(), STRIDE_PX)
    has_cells = near.amax((2, 3), keepdim=True) > 0
    shares = shares[..., None, None] * has_cells
    target = torch.cat([shares, (1 - shares.sum(1, keepdim=True)).clamp(min=0)], 1)
    spacing = -(target * outputs.log_softmax(1)).sum(1, keepdim=True)
    known = functional.avg_pool2d(batch.pixels[:, :1].isfinite().float(), STRIDE_PX)
    real = functional.avg_pool2d(batch.in_image[:, None].float(), STRIDE_PX)
    # Mirrored surroundings have no marks, but the same spacing.
    counted = known * torch.where(has_cells, torch.maximum(near, 1 - real), 1)
    return _mean(spacing, counted)


def _cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target, reduction="none")


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
