"""A smooth map from one image's pixels to another's: an affine map, and a field of small shifts."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from ml.alignment.seeds import Floats
from ml.regions import Shape

# What the affine map leaves is smoothed at each of these widths (x, y, in spacings) in turn. The
# flat ones follow eye motion, which shifts a scanned image row by row.
_WIDTHS_IN_SPACINGS = ((8.0, 8.0), (10.0, 2.5), (12.0, 0.7), (2.5, 2.0))
_NODES_PER_SPACING, _MARGIN_IN_SPACINGS = 1.5, 8
# Where less than this many matches have a say, a level's shift fades towards none.
_DAMPING_MATCHES = 0.5


@dataclass(frozen=True, eq=False)
class Warp:
    affine: Floats  # 3 x 2: (x, y, 1) @ affine
    shifts: NDArray[np.float32]  # row, column, (dx, dy)
    origin_px: Floats  # of the first node
    step_px: float

    @classmethod
    def fitted(cls, source: Floats, target: Floats, spacing_px: float) -> Self:
        """The smooth map that takes each source point close to its target."""
        affine = np.asarray(np.linalg.lstsq(_extended(source), target)[0], np.float64)
        step_px, margin_px = spacing_px / _NODES_PER_SPACING, _MARGIN_IN_SPACINGS * spacing_px
        origin_px = source.min(axis=0) - margin_px
        columns, rows = ((source.max(axis=0) + margin_px - origin_px) / step_px).astype(int) + 1
        warp = cls(affine, np.zeros((rows, columns, 2), np.float32), origin_px, step_px)
        nodes = np.rint((source - origin_px) / step_px).astype(int) @ [1, columns]
        for widths in _WIDTHS_IN_SPACINGS:
            left = target - warp(source)
            # A false match leaves more than its neighbours do, and has that much less say.
            error_px = np.linalg.norm(left, axis=1)
            say = 1 / (1 + (error_px / (2.5 * np.median(error_px) + 1e-6)) ** 2)
            sums = [np.bincount(nodes, say * one, rows * columns) for one in (*left.T, 1)]
            grid = np.stack(sums, axis=1, dtype=np.float32).reshape(rows, columns, 3)
            sigma_x, sigma_y = np.multiply(widths, _NODES_PER_SPACING)
            smooth = cv2.GaussianBlur(
                grid, (0, 0), sigma_x, sigmaY=sigma_y, borderType=cv2.BORDER_CONSTANT
            )
            damping = _DAMPING_MATCHES / (2 * np.pi * sigma_x * sigma_y)
            warp.shifts[:] += smooth[..., :2] / (smooth[..., 2:] + damping)
        return warp

    def __call__(self, xy: Floats) -> Floats:
        at = ((xy - self.origin_px) / self.step_px).T[::-1]
        shifts = [
            map_coordinates(self.shifts[..., axis], at, order=1, mode="nearest") for axis in (0, 1)
        ]
        return np.asarray(_extended(xy) @ self.affine + np.column_stack(shifts))

    def pulled_back(self, target: NDArray[Any], shape: Shape) -> NDArray[np.float32]:
        """The target's pixels as the source, of this shape, would show them. NaN lies beyond."""
        grid = np.indices(shape, np.float64)[::-1].reshape(2, -1).T
        where = self(grid).reshape(*shape, 2).astype(np.float32)
        values = np.asarray(target, np.float32)
        return np.asarray(cv2.remap(values, where, None, cv2.INTER_CUBIC, borderValue=(np.nan,)))


def _extended(xy: Floats) -> Floats:
    return np.column_stack([xy, np.ones(len(xy))])
