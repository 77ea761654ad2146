"""Where a window lies: on its tile's pixels, and on the retina."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from ml.regions import Outline, Region, Shape, outlines_of

# Enough retina around a window to judge the cells on its edge, for a grader and for a detector.
MARGIN_PX = 40
# Each meridian's direction, as degrees temporal and superior.
MERIDIANS = {"temporal": (1, 0), "superior": (0, 1), "nasal": (-1, 0), "inferior": (0, -1)}
# Stands for the meridian at the fovea itself.
CENTRE = "centre"


@dataclass(frozen=True)
class Cut:
    """A square of a tile's whole pixels, which is shown with a margin as far as the tile goes."""

    left: int
    top: int
    side: int
    margin: int = MARGIN_PX

    @classmethod
    def around(cls, centre_px: ArrayLike, side_px: float) -> "Cut":
        side = round(side_px)
        left, top = np.rint(np.asarray(centre_px) - (side - 1) / 2).astype(int).tolist()
        return cls(left, top, side)

    @property
    def centre_px(self) -> tuple[float, float]:
        return self.left + (self.side - 1) / 2, self.top + (self.side - 1) / 2

    @property
    def square(self) -> shapely.Polygon:
        """On the tile."""
        return self._square_from(0, 0)

    @property
    def outline(self) -> Outline:
        """On the tile."""
        return outlines_of(self.square)[0]

    @property
    def slices(self) -> tuple[slice, slice]:
        """The tile's rows and columns that are cut out, margin and all."""
        rows, columns = (
            slice(max(0, start - self.margin), start + self.side + self.margin)
            for start in (self.top, self.left)
        )
        return rows, columns

    def fits(self, tile: Shape) -> bool:
        is_sound = self.side > 0 and self.margin >= 0
        return is_sound and Region().geometry(tile).covers(self.square)

    def shape_in(self, tile: Shape) -> Shape:
        rows, columns = self.slices
        return len(range(tile[0])[rows]), len(range(tile[1])[columns])

    def confine(self, region: Region) -> Region:
        """A region on the pixels that were cut out, with nothing graded beyond the window."""
        rows, columns = self.slices
        square = self._square_from(columns.start, rows.start)
        reach = self.side + 2 * self.margin
        graded = Region(region.graded).geometry((reach, reach))
        return region if square.covers(graded) else region.graded_only_in(square & graded)

    def _square_from(self, x: int, y: int) -> shapely.Polygon:
        left, top = self.left - x - 0.5, self.top - y - 0.5
        return shapely.box(left, top, left + self.side, top + self.side)


@dataclass(frozen=True)
class RetinalFrame:
    """Turns an image's pixels into degrees temporal and superior of the fovea, and back."""

    fovea_px: tuple[float, float]
    px_per_degree: float
    # Anticlockwise from the right. Superior is the perpendicular that points up the image.
    temporal_direction_deg: float

    def to_pixels(self, degrees: ArrayLike) -> NDArray[np.float64]:
        return self.fovea_px + self.px_per_degree * np.asarray(degrees, float) @ self._axes

    def to_degrees(self, xy: ArrayLike) -> NDArray[np.float64]:
        return (np.asarray(xy, float) - self.fovea_px) @ self._axes.T / self.px_per_degree

    @property
    def _axes(self) -> NDArray[np.float64]:
        temporal = math.radians(self.temporal_direction_deg)
        superior = temporal + math.copysign(math.pi / 2, math.cos(temporal))
        # y runs down.
        return np.array([(math.cos(angle), -math.sin(angle)) for angle in (temporal, superior)])
