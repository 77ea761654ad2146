"""From the U-Net's maps of one kind to centres and scores, in either of two ways."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import expit

from ml.detection.aa_unet.network import FLOW, HEAT, INSIDE
from ml.detection.intensity import Plane, blurred
from ml.detection.peaks import find_peaks, values_at

Centres = tuple[NDArray[np.float64], NDArray[np.float32]]

# A weaker peak of the heat map is not even a near miss.
LOWEST_SCORE = 0.08
SAME_CELL_IN_SPACINGS = 0.45
_SMOOTHING_PX = 0.7
_DOUBLINGS = 5
_MAX_SPOTS_PER_CONE = 0.25
_SMALLEST_CELL_PX = 4


def from_heat_map(maps: Plane, brightness: Plane | None) -> Centres:
    return find_peaks(_heat(maps), LOWEST_SCORE)


def from_flows(maps: Plane, brightness: Plane | None) -> Centres:
    """The paper's way: each cell's centre of mass, weighted by brightness if cones are bright."""
    cells, sinks = cell_masks(maps)
    y, x = np.indices(cells.shape).reshape(2, -1)
    labels, count = cells.ravel(), len(sinks) + 1
    mass = np.ones(len(labels)) if brightness is None else brightness.ravel().clip(0) ** 2 + 0.02
    total, *moments = (np.bincount(labels, mass * one, count)[1:] for one in (1, x, y))
    scores = values_at(cv2.dilate(_heat(maps), np.ones((3, 3), np.uint8)), sinks)
    kept = (np.bincount(labels, minlength=count)[1:] >= _SMALLEST_CELL_PX) & (scores > LOWEST_SCORE)
    return np.column_stack(moments)[kept] / total[kept, None], scores[kept]


def usual_score(maps: Plane) -> float:
    """The height of a typical cell's peak. Weak peaks, of rods or noise, have little say."""
    _, scores = from_heat_map(maps, None)
    return float(np.sum(scores**3) / (np.sum(scores**2) + 1e-9))


def unmarked_spots(brightness: Plane, found_xy: NDArray[np.float64], spacing_px: float) -> Centres:
    """Faint spots between the cones, which graders often mark. They are only ever near misses."""
    smooth = blurred(brightness, _SMOOTHING_PX)
    xy, heights = find_peaks(smooth - blurred(smooth, 0.15 * spacing_px), 0)
    alone = KDTree(found_xy).query(xy)[0] > SAME_CELL_IN_SPACINGS * spacing_px
    # Where there are many, they are rods or grain.
    alone &= alone.sum() <= _MAX_SPOTS_PER_CONE * len(found_xy)
    return xy[alone], LOWEST_SCORE * heights[alone] / (heights[alone] + 0.1)


def cell_masks(maps: Plane) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Follows the flows: pixels that end at one sink are one cell. Cell n has sink n - 1."""
    height, width = maps.shape[1:]
    y, x = np.indices((height, width), np.float32)
    dx, dy = maps[FLOW]
    end = np.dstack([np.clip(x + dx, 0, width - 1), np.clip(y + dy, 0, height - 1)])
    # Applying the map to itself doubles the steps taken: 32 steps for the price of 5.
    for _ in range(_DOUBLINGS):
        end = cv2.remap(end, end, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    columns, rows = np.rint(end).astype(np.intp).transpose(2, 0, 1)
    inside = maps[INSIDE] > 0
    arrivals = np.bincount((rows * width + columns)[inside], minlength=height * width)
    crowded = cv2.boxFilter(arrivals.reshape(height, width).astype(np.float32), -1, (2, 2)) >= 1
    _, basins, _, sinks = cv2.connectedComponentsWithStats(crowded.view(np.uint8), connectivity=4)
    return np.where(inside, basins[rows, columns], 0).astype(np.int32), sinks[1:].astype(
        float
    ) - 0.5


def _heat(maps: Plane) -> Plane:
    return np.asarray(cv2.GaussianBlur(expit(maps[HEAT]), (0, 0), _SMOOTHING_PX), np.float32)


READOUTS: dict[str, Callable[[Plane, Plane | None], Centres]] = {
    "heat-map": from_heat_map,
    "flows": from_flows,
}
