"""Cutting a partly graded image down to what was graded, for tools that measure whole images."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.typing import NDArray

from ml.formats.facts import Facts
from ml.points import Points
from ml.regions import Region, Shape
from ml.scoring import Grading

# The sides of a crop are sought at the outlines' corners and at even steps, this many of each.
_CUTS = 100


@dataclass(frozen=True)
class Crop:
    left: int
    top: int
    width: int
    height: int

    @property
    def shape(self) -> Shape:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.height, self.left : self.left + self.width]

    def of_grading(self, grading: Grading) -> Grading:
        """The points inside the crop, counted from its corner."""
        records = grading.points.records.copy()
        records["xy"] -= (self.left, self.top)
        inside = Region().contains(records["xy"], self.shape)
        return Grading(Points(records[inside]), Region(), grading.kinds)

    def of_facts(self, facts: Facts) -> Facts:
        if (fovea := facts.fovea) is None:
            return facts
        moved = replace(fovea, x_px=fovea.x_px - self.left, y_px=fovea.y_px - self.top)
        return replace(facts, fovea=moved)


def graded_rectangle(region: Region, shape: Shape) -> Crop | None:
    """The largest upright rectangle of wholly graded pixels. None if there is none."""
    area = region.geometry(shape)
    corners = shapely.get_coordinates(area) + 0.5
    if not len(corners):
        return None
    xs, ys = _cuts(corners[:, 0]), _cuts(corners[:, 1])
    x, y = xs[None, :] - 0.5, ys[:, None] - 0.5
    shapely.prepare(area)
    is_graded = shapely.covers(area, shapely.box(x[:, :-1], y[:-1], x[:, 1:], y[1:]))
    best, best_px = None, 0
    # For each column of cells, how far graded cells reach up from the row's lower edge.
    heights = np.zeros(len(xs) - 1, int)
    onwards = np.triu(np.ones((len(heights),) * 2, bool))
    for row, bottom in enumerate(ys[1:]):
        heights = (heights + bottom - ys[row]) * is_graded[row]
        # Entry [a, b] is the height that columns a to b all reach.
        shared = np.minimum.accumulate(np.where(onwards, heights, shape[0]), axis=1) * onwards
        sizes = shared * (xs[None, 1:] - xs[:-1, None])
        if sizes.max(initial=0) > best_px:
            first, last = np.unravel_index(sizes.argmax(), sizes.shape)
            height, best_px = int(shared[first, last]), int(sizes.max())
            best = Crop(int(xs[first]), int(bottom) - height, best_px // height, height)
    return best


def _cuts(corners: NDArray[np.float64]) -> NDArray[np.int64]:
    """Edges between pixels, counted from the image's own edge."""
    at_corners = np.unique([np.floor(corners), np.ceil(corners)])
    even = np.linspace(at_corners[0], at_corners[-1], _CUTS).round()
    return np.union1d(at_corners[:: len(at_corners) // _CUTS + 1], even).astype(np.int64)
