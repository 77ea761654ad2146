"""Local maxima of a map, placed to a fraction of a pixel."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.regions import Shape

_EDGE_IN_SPACINGS = 0.16


def find_peaks(plane: NDArray[Any], floor: float) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """The (x, y) and height of each maximum above the floor, by a parabola along each axis."""
    highest = cv2.dilate(plane, np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero((plane >= highest) & (plane > floor))
    heights = plane[rows, columns]
    mirrored = cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)

    def shift(before: NDArray[Any], after: NDArray[Any]) -> NDArray[np.float64]:
        return 0.5 * (after - before) / np.maximum(2 * heights - before - after, 1e-12)

    x = columns + shift(mirrored[rows + 1, columns], mirrored[rows + 1, columns + 2])
    y = rows + shift(mirrored[rows, columns + 1], mirrored[rows + 2, columns + 1])
    return np.column_stack([x, y]), heights


def values_at(plane: NDArray[Any], xy: NDArray[np.float64]) -> NDArray[Any]:
    """The nearest pixel's value, for points beyond the edge too."""
    x, y = np.clip(np.rint(xy), 0, np.array(plane.shape[1::-1]) - 1).astype(np.intp).T
    return plane[y, x]


def clear_of_edge(xy: NDArray[np.float64], shape: Shape, spacing_px: float) -> NDArray[np.bool_]:
    """A peak at the image's very edge belongs to a cell whose centre lies beyond it."""
    to_edge_px = np.minimum(xy + 0.5, np.array(shape[::-1]) - 0.5 - xy).min(axis=1)
    return np.asarray(to_edge_px > _EDGE_IN_SPACINGS * spacing_px)
