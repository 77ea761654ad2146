"""Which part of an image was graded. Loss, scores and densities count only that part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

Outline = tuple[tuple[float, float], ...]
Shape = tuple[int, int]  # height, width


@dataclass(frozen=True)
class Region:
    """The union of the graded outlines (none means the whole image), less the ungradable ones."""

    graded: tuple[Outline, ...] = ()
    ungradable: tuple[Outline, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        graded, ungradable = (
            tuple(tuple((float(x), float(y)) for x, y in outline) for outline in data.get(part, ()))
            for part in ("graded", "ungradable")
        )
        return cls(graded, ungradable)

    def to_json(self) -> dict[str, list[list[list[float]]]]:
        return {
            "graded": [[list(corner) for corner in outline] for outline in self.graded],
            "ungradable": [[list(corner) for corner in outline] for outline in self.ungradable],
        }

    @property
    def is_whole(self) -> bool:
        return not self.graded and not self.ungradable

    def geometry(self, shape: Shape) -> BaseGeometry:
        height, width = shape
        area: BaseGeometry = shapely.box(-0.5, -0.5, width - 0.5, height - 0.5)
        if self.graded:
            area = area.intersection(_union(self.graded))
        return area.difference(_union(self.ungradable))

    def contains(self, xy: NDArray[np.float64], shape: Shape) -> NDArray[np.bool_]:
        area = self.geometry(shape)
        shapely.prepare(area)
        return np.asarray(shapely.intersects_xy(area, xy[:, 0], xy[:, 1]))

    def mask(self, shape: Shape) -> NDArray[np.bool_]:
        """Whether each pixel's centre is graded."""
        if self.is_whole:
            return np.ones(shape, bool)
        area = self.geometry(shape)
        shapely.prepare(area)
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        return np.asarray(shapely.intersects_xy(area, columns, rows))


def _union(outlines: Sequence[Outline]) -> BaseGeometry:
    # A freehand outline may cross itself, which shapely's set operations refuse.
    return shapely.union_all(
        [
            shapely.make_valid(shapely.Polygon(outline), method="structure", keep_collapsed=False)
            for outline in outlines
            if len(outline) >= 3
        ]
    )
