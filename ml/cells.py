"""From centres to cells: a Voronoi tessellation whose cells cannot swallow a gap in the mosaic."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.regions import Shape

# A hexagonal cell's corners lie at 0.58 of the spacing. The rest allows for irregular packing.
CELL_RADIUS_IN_SPACINGS = 0.8
# What a point with no neighbour is given, since it has no spacing of its own.
LONE_SPACING_PX = 10.0
_NEIGHBOURHOOD = 12
_PIXELS_AT_ONCE = 1 << 20


def local_spacing_px(xy: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each point, the median nearest-neighbour distance among the dozen points around it."""
    if len(xy) < 2:
        return np.full(len(xy), LONE_SPACING_PX)
    distances, neighbours = KDTree(xy).query(xy, k=min(_NEIGHBOURHOOD, len(xy)))
    ordered = np.sort(np.ascontiguousarray(distances[:, 1]).take(neighbours))
    middle = ordered.shape[1] // 2
    return np.maximum((ordered[:, middle] + ordered[:, ~middle]) / 2, 1.0)


def usual_spacing_px(xy: NDArray[np.float64], asked: int = 200) -> float:
    """The median distance to the nearest neighbour, of about `asked` points from all over.

    They are picked by their rows. `distinct_places` gives a file's marks an order of their own.
    """
    if len(xy) < 2:
        return LONE_SPACING_PX
    tree = KDTree(xy, balanced_tree=False, compact_nodes=False)
    return float(np.median(tree.query(xy[:: len(xy) // asked + 1], k=[2])[0]))


def distinct_places(xy: NDArray[np.float64]) -> NDArray[np.float64]:
    """As `np.unique(xy, axis=0)`, in under half the time."""
    places = np.ascontiguousarray(xy, np.float64).view(np.complex128)
    return np.unique(places, equal_nan=False).view(np.float64).reshape(-1, 2)


def voronoi_labels(xy: NDArray[np.float64], shape: Shape) -> NDArray[np.int32]:
    """Each pixel holds 1 + the index of its nearest point, or 0 where that point is too far."""
    labels = np.zeros(shape, np.int32)
    if not len(xy):
        return labels
    tree = KDTree(xy)
    radius_px = CELL_RADIUS_IN_SPACINGS * local_spacing_px(xy)
    height, width = shape
    rows_at_once = max(1, _PIXELS_AT_ONCE // width)
    for top in range(0, height, rows_at_once):
        y, x = np.mgrid[top : min(top + rows_at_once, height), :width]
        distance, nearest = tree.query(np.stack([x, y], axis=-1))
        labels[top : top + rows_at_once] = np.where(distance <= radius_px[nearest], nearest + 1, 0)
    return labels
