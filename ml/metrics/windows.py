"""Square sampling windows in a montage, of a given side or holding a given number of cells."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ml.metrics.catalogue import Measured
from ml.metrics.mosaic import mosaic_metrics
from ml.metrics.tessellation import Floats, Tessellation, tessellate

# The least and the most that a window may be asked for: in µm, or in pixels without a scale.
SIDE, BOUND_CELLS = (5, 300), (5, 1000)
# A window that had to grow this much past its cells' own size no longer samples its place.
_WIDEST_GROWTH = 2.0


@dataclass(frozen=True)
class Window:
    centre_px: tuple[float, float]
    side_px: float
    metrics: Measured


def window_of_side(
    xy: Floats, graded: BaseGeometry, centre_px: tuple[float, float], side_px: float
) -> Window | None:
    """None where the centre is not graded. Only the graded part of the square is measured."""
    if not shapely.intersects_xy(graded, *centre_px):
        return None
    return Window(centre_px, side_px, mosaic_metrics(_cells(xy, graded, centre_px, side_px)))


def window_of_cells(
    xy: Floats, graded: BaseGeometry, centre_px: tuple[float, float], bound_cells: int
) -> Window | None:
    """The square grown, a cell at a time, until it holds that many bound cells, if it can."""
    if not shapely.intersects_xy(graded, *centre_px):
        return None
    reach = np.abs(xy - centre_px).max(axis=1, initial=0)
    # The outermost ring is never bound, so far more cells than asked for may be needed.
    closest = np.argsort(reach)[: 3 * bound_cells + 50]
    xy, sides = xy[closest], 2 * reach[closest] + 1e-6

    def bound_within(side_px: float) -> int:
        return int(_cells(xy, graded, centre_px, side_px).bound.sum())

    enough = bisect_left(sides, bound_cells, key=bound_within)
    if enough == len(sides):
        return None
    cells = _cells(xy, graded, centre_px, sides[enough])
    own_side_px = np.sqrt(len(cells.xy) * cells.area_px2[cells.bound].mean())
    if sides[enough] > _WIDEST_GROWTH * own_side_px:
        return None
    return Window(centre_px, float(sides[enough]), mosaic_metrics(cells))


def _cells(
    xy: Floats, graded: BaseGeometry, centre_px: tuple[float, float], side_px: float
) -> Tessellation:
    (x, y), half = centre_px, side_px / 2
    inside = (np.abs(xy[:, 0] - x) <= half) & (np.abs(xy[:, 1] - y) <= half)
    square = shapely.box(x - half, y - half, x + half, y + half)
    # A square that only touches an outline leaves stray lines, which the buffer drops.
    return tessellate(xy[inside], graded.intersection(square).buffer(0))
