"""The local cone spacing of an image, read by the spacing net at every octave."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ml.detection.aa_unet.contrast import local_contrast
from ml.detection.aa_unet.network import SPACING_OCTAVES, SPACING_STEP_OCTAVES, STRIDE_PX
from ml.detection.card import ModelCard
from ml.detection.devices import mixed_precision
from ml.detection.intensity import Plane, without_padding
from ml.detection.tiling import tiles

CELL_PX = 2 * STRIDE_PX
TILE_PX, _MARGIN_PX = 768, 32
_LEVELS, _SMALLEST_LEVEL_PX = 5, 40
_PER_OCTAVE = round(1 / SPACING_STEP_OCTAVES)
# In cells of each level, which are about one cone wide: a close and a wide neighbourhood.
_CLOSE_SIGMA, _WIDE_SIGMA, _WIDE_WEIGHT = 3.0, 10.0, 0.3
_PRIOR_SIGMA_OCTAVES = 1.5
_ISLAND_OCTAVES, _SURROUNDINGS_IN_SPACINGS = 1.1, 9


def spacing_octaves(
    spacing_net: nn.Module, images: Sequence[NDArray[Any]], card: ModelCard
) -> Plane:
    """log2 of the spacing in pixels, for each square of CELL_PX."""
    height, width = (-(-side // CELL_PX) for side in images[0].shape)
    readings = list(_readings(spacing_net, images))
    classes = len(SPACING_OCTAVES)
    octaves = (
        SPACING_OCTAVES[0] + np.arange(classes + _PER_OCTAVE * (len(readings) - 1)) / _PER_OCTAVE
    )
    evidence = np.zeros((height, width, len(octaves)), np.float32)
    witnesses = np.zeros(len(octaves), np.float32)
    for level, reading in enumerate(readings):
        shares, known = reading[..., :classes], reading[..., -1:]
        seen = slice(level * _PER_OCTAVE, level * _PER_OCTAVE + classes)
        evidence[..., seen] += _on_grid(_pooled(shares, known), level, width, height)
        witnesses[seen] += 1
    # Where the spacing net sees no mosaic, the spacing falls back on that of the training images.
    distance = (octaves - np.log2(card.settings["typical_spacing_px"])) / _PRIOR_SIGMA_OCTAVES
    evidence /= witnesses
    evidence += 0.003
    evidence *= np.exp(-0.5 * distance**2)
    return _without_islands(_mode(evidence, octaves))


def as_batch(planes: Sequence[Plane], device: torch.device) -> Tensor:
    """One image of these channels, with NaN added below and to the right to fit the stride."""
    height, width = planes[0].shape
    images = torch.from_numpy(np.stack(planes))[None].to(device)
    return functional.pad(images, (0, -width % STRIDE_PX, 0, -height % STRIDE_PX), value=torch.nan)


def _readings(spacing_net: nn.Module, images: Sequence[NDArray[Any]]) -> Iterator[Plane]:
    """For each level: y, x, then the share of each spacing, and the coverage."""
    device = next(spacing_net.parameters()).device
    for level in range(_LEVELS):
        height, width = images[0].shape
        shape = (-(-height // STRIDE_PX), -(-width // STRIDE_PX), len(SPACING_OCTAVES) + 1)
        reading = np.zeros(shape, np.float32)
        halves = np.full((len(images), height // 2, width // 2), np.nan, np.float32)
        for tile in tiles((height, width), TILE_PX, multiple_of=STRIDE_PX):
            rows, columns = tile.window(_MARGIN_PX, (height, width))
            planes = [image[rows, columns] for image in images]
            batch = as_batch(planes if level else [without_padding(one) for one in planes], device)
            if not batch.isfinite().any():
                continue
            for whole, part, stride in (
                (reading, _read(spacing_net, batch), STRIDE_PX),
                (halves.transpose(1, 2, 0), functional.avg_pool2d(batch, 2), 2),
            ):
                core = whole[
                    tile.top // stride : -(-tile.bottom // stride),
                    tile.left // stride : -(-tile.right // stride),
                ]
                top, left = (tile.top - rows.start) // stride, (tile.left - columns.start) // stride
                inner = part[0, :, top : top + core.shape[0], left : left + core.shape[1]]
                core[:] = inner.permute(1, 2, 0).cpu().numpy()
        yield reading
        images = list(halves)
        if min(halves.shape[1:]) < _SMALLEST_LEVEL_PX:
            return


def _read(spacing_net: nn.Module, batch: Tensor) -> Tensor:
    contrast = local_contrast(batch)
    with mixed_precision(batch.device):
        outputs = spacing_net(contrast).float()
    known = functional.avg_pool2d(batch[:, :1].isfinite().float(), STRIDE_PX)
    return torch.cat([outputs.softmax(1)[:, :-1] * known, known], 1)


def _pooled(shares: Plane, known: Plane) -> Plane:
    def mean(sigma: float) -> Plane:
        total, weight = (
            cv2.GaussianBlur(one, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT).reshape(one.shape)
            for one in (shares, known)
        )
        return np.asarray(total / (weight + 1e-3), np.float32)

    everywhere = shares.sum((0, 1)) / (known.sum() + np.float32(4))
    return mean(_CLOSE_SIGMA) + np.float32(_WIDE_WEIGHT) * (mean(_WIDE_SIGMA) + everywhere)


def _on_grid(shares: Plane, level: int, width: int, height: int) -> Plane:
    step = CELL_PX / (STRIDE_PX * 2**level)
    matrix = np.array([[step, 0, step / 2 - 0.5], [0, step, step / 2 - 0.5]])
    flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    planes = [
        cv2.warpAffine(plane, matrix, (width, height), flags=flags, borderMode=border)
        for plane in cv2.split(shares)
    ]
    return np.stack(planes, axis=-1, dtype=np.float32)


def _mode(evidence: Plane, octaves: NDArray[np.float64]) -> Plane:
    """The mean around the best-supported spacing, so that a rival far from it has no pull."""
    apart = np.abs(octaves[:, None] - octaves)
    best = (evidence @ np.maximum(1 - apart / 0.6, 0).astype(np.float32)).argmax(-1)
    evidence *= (apart <= 0.5)[best]
    return np.asarray(evidence @ octaves.astype(np.float32) / evidence.sum(-1), np.float32)


def _without_islands(octaves: Plane) -> Plane:
    """Between large cones, rods or grain can pass for a patch of small ones."""
    reach = _SURROUNDINGS_IN_SPACINGS * 2 ** float(np.percentile(octaves, 90)) / CELL_PX
    sixteenths = np.rint(16 * octaves).astype(np.uint8)
    around = cv2.medianBlur(sixteenths, int(reach) | 1) / np.float32(16)
    return np.where(octaves < around - _ISLAND_OCTAVES, around, octaves).astype(np.float32)
