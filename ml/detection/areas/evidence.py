"""What the area network reads: a few measures of the pixels and of the detector's answer.

They lie on a grid of one cell for each cone, and are relative to the image's own good retina, so
that they mean the same on any instrument and for any detector.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.cells import usual_spacing_px
from ml.detection.intensity import Plane, blurred, standardise, without_padding
from ml.points import Points
from ml.regions import Shape

MEASURES = 17
_CELL_PX = 6
# Candidates are counted in soft bins around these scores.
_SCORES = (0.1, 0.3, 0.5, 0.7, 0.9)
_SURE_SCORE, _MIN_SURE = 0.45, 12
_USUAL_SPACING_PX, _SPACING_RANGE_PX = 9.0, (4.0, 40.0)
# In px of a cell: noise is finer than the first, cones lie between it and the second.
_BAND_SIGMAS_PX = (0.7, 2.0, 4.5)


def spacing_px_of(candidates: Points) -> float:
    sure = candidates.xy[candidates.score >= _SURE_SCORE]
    if len(sure) < _MIN_SURE:
        return _USUAL_SPACING_PX
    return float(np.clip(usual_spacing_px(sure), *_SPACING_RANGE_PX))


def on_grid(plane: NDArray[Any], grid: Shape) -> Plane:
    """The mean within each cell."""
    values = np.asarray(plane, np.float32)
    return np.asarray(cv2.resize(values, grid[::-1], interpolation=cv2.INTER_AREA), np.float32)


def counted(xy: NDArray[np.float64], weights: Any, shape: Shape, grid: Shape) -> Plane:
    """The sum of the points' weights in each cell."""
    size = np.array(grid[::-1])
    columns, rows = ((xy + 0.5) * size / shape[::-1]).astype(int).clip(0, size - 1).T
    sums = np.bincount(rows * grid[1] + columns, weights, grid[0] * grid[1])
    return sums.reshape(grid).astype(np.float32)


def evidence(pixels: NDArray[Any], candidates: Points, spacing_px: float) -> Plane:
    """(measure, row, column). The first measure is the share of each cell that is imaged."""
    shape = (pixels.shape[0], pixels.shape[1])
    grid = (max(1, round(shape[0] / spacing_px)), max(1, round(shape[1] / spacing_px)))
    plane = without_padding(pixels)
    imaged = on_grid(np.isfinite(plane), grid)
    counts = [
        counted(candidates.xy, np.interp(candidates.score, _SCORES, one), shape, grid)
        for one in np.eye(len(_SCORES))
    ]
    counts = [blurred(one, 0.6) for one in counts]
    sure = blurred(counts[3] + counts[4] + counts[2] / 2, 1.5)
    good = (sure.clip(0, 0.6) ** 4 + 1e-4) * (imaged > 0.99) + 1e-9

    def usual(measure: Plane) -> float:
        return float(np.average(measure, weights=good))

    level, noise, cones, coarse, across, oblique, slopes = _texture(plane, spacing_px, grid)
    contrast = usual(cones) + 1e-4
    floor = 0.01 * contrast
    black = np.min(level, where=imaged > 0.99, initial=usual(level)) - 0.3 * contrast
    measures = np.stack(
        [
            imaged,
            *(2 * one for one in counts),
            np.arcsinh((level - usual(level)) / contrast / 2),
            np.log((level - black).clip(floor) / (usual(level) - black)) / 2,
            np.log((cones + floor) / contrast),
            np.log((noise + floor) / (usual(noise) + floor)),
            np.log((noise + floor) / (cones + floor)) + 1,
            np.log((coarse + floor) / (cones + floor)) + 1,
            np.log((coarse + floor) / (usual(coarse) + floor)),
            2 * across / (slopes + floor**2),
            2 * np.hypot(across, oblique) / (slopes + floor**2),
            np.full(grid, np.log2(spacing_px / _USUAL_SPACING_PX)),
            np.full(grid, 2 * np.average(sure, weights=imaged + 1e-9)),
        ],
        dtype=np.float32,
    )
    return np.asarray(measures.clip(-5, 5) * (imaged > 0), np.float32)


def _texture(plane: Plane, spacing_px: float, grid: Shape) -> list[Plane]:
    """The level, the amplitude of three bands, and the structure tensor of the cones' band."""
    size = (grid[1] * _CELL_PX, grid[0] * _CELL_PX)
    method = cv2.INTER_AREA if spacing_px > _CELL_PX else cv2.INTER_LINEAR
    values = np.asarray(cv2.resize(standardise(plane), size, interpolation=method), np.float32)
    # The step at the padding's rim is no texture.
    known = cv2.resize(np.isfinite(plane).view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    weight = cv2.erode(known, np.ones((5, 5), np.uint8)).astype(np.float32)
    share = on_grid(weight, grid)

    def mean(measure: NDArray[Any], sigma: float) -> Plane:
        return blurred(on_grid(measure * weight, grid), sigma) / (blurred(share, sigma) + 1e-4)

    fine, middle, wide = (blurred(values, sigma_px) for sigma_px in _BAND_SIGMAS_PX)
    along_x, along_y = (cv2.Sobel(fine - middle, -1, *axis) for axis in ((1, 0), (0, 1)))
    xx, yy = mean(along_x**2, 1.2), mean(along_y**2, 1.2)
    bands = [np.sqrt(mean(one**2, 0.5)) for one in (values - fine, fine - middle, middle - wide)]
    return [mean(values, 0.4), *bands, xx - yy, 2 * mean(along_x * along_y, 1.2), xx + yy]
