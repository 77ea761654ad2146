"""The average of aligned images, in which whatever changes from day to day evens out."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.alignment.seeds import Floats
from ml.alignment.warp import Warp
from ml.cells import local_spacing_px
from ml.detection.intensity import Plane, evened, flattened, without_padding
from ml.regions import Shape

_TRUSTED_IN_SPACINGS = 1.3


def covered(xy: Floats, shape: Shape) -> NDArray[np.bool_]:
    """The pixels close to these points. Around matched cones, an alignment can be trusted."""
    columns, rows = np.clip(np.rint(xy), 0, np.array(shape[::-1]) - 1).astype(int).T
    others = np.ones(shape, np.uint8)
    others[rows, columns] = 0
    reach_px = _TRUSTED_IN_SPACINGS * np.median(local_spacing_px(xy))
    return np.asarray(cv2.distanceTransform(others, cv2.DIST_L2, 5) <= reach_px)


def average(
    shape: Shape, aligned: Iterable[tuple[NDArray[Any], Warp, Floats]]
) -> tuple[Plane, NDArray[np.intp]]:
    """The mean local contrast in a frame of this shape, and the images behind each pixel.

    Each image comes with the map from the frame to it, and the frame's cones at which that holds.
    The mean is NaN where no image reaches.
    """
    total, count = np.zeros(shape, np.float32), np.zeros(shape, np.intp)
    for pixels, warp, trusted_xy in aligned:
        plane = without_padding(pixels)
        contrast = np.where(np.isnan(plane), np.nan, evened(flattened(plane), 16))
        pulled = warp.pulled_back(contrast, shape)
        counted = np.isfinite(pulled) & covered(trusted_xy, shape)
        total[counted] += pulled[counted]
        count += counted
    return np.where(count > 0, total / count.clip(1), np.nan).astype(np.float32), count
