"""Which part of an image was graded. Loss, scores and densities count only that part."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

Outline = tuple[tuple[float, float], ...]
Shape = tuple[int, int]  # height, width

_SMALLEST_PIECE_PX2 = 50
_HAIRLINE_PX = 1e-6


class Cause(StrEnum):
    """Why an area cannot be graded. The values are a stored format."""

    VESSEL = "vessel"
    BLUR = "blur"
    UNRESOLVED = "unresolved"
    BORDER = "border"

    @property
    def label(self) -> str:
        return {
            Cause.VESSEL: "vessel shadow",
            Cause.BLUR: "blur or smear",
            Cause.UNRESOLVED: "unresolved mosaic",
            Cause.BORDER: "noisy border",
        }[self]


@dataclass(frozen=True)
class Region:
    """The union of the graded outlines (none means the whole image), less the ungradable ones."""

    graded: tuple[Outline, ...] = ()
    ungradable: tuple[Outline, ...] = ()
    # One for each ungradable outline, None where nobody gave one. Those left off become None.
    causes: tuple[Cause | None, ...] = ()

    def __post_init__(self) -> None:
        count = len(self.ungradable)
        object.__setattr__(self, "causes", (*self.causes, *[None] * count)[:count])

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        graded, ungradable = (
            tuple(tuple((float(x), float(y)) for x, y in outline) for outline in data.get(part, ()))
            for part in ("graded", "ungradable")
        )
        causes = tuple(Cause(one) if one else None for one in data.get("causes", ()))
        return cls(graded, ungradable, causes)

    @classmethod
    def of_area(cls, area: BaseGeometry, shape: Shape, *, like: Sequence["Region"]) -> Self:
        """The region that is this area. What lies outside is ungradable where it is in `like`."""
        rest = without_hairlines(cls().geometry(shape) - area)
        pieces = [
            (piece, cause)
            for region in like
            for outline, cause in zip(region.ungradable, region.causes, strict=True)
            for piece in outlines_of(
                without_hairlines(_union([outline]) & cls(region.graded).geometry(shape) & rest)
            )
        ]
        ungradable, causes = tuple(one for one, _ in pieces), tuple(one for _, one in pieces)
        ungraded = without_hairlines(rest - _union(ungradable))
        graded = outlines_of(cls().geometry(shape) - ungraded) if ungraded.area else []
        return cls(tuple(graded), ungradable, causes)

    @classmethod
    def nothing(cls, shape: Shape) -> Self:
        """The region of an image of which no part can be graded."""
        return cls(ungradable=tuple(outlines_of(cls().geometry(shape))))

    def to_json(self) -> dict[str, list[Any]]:
        data: dict[str, list[Any]] = {
            "graded": [[list(corner) for corner in outline] for outline in self.graded],
            "ungradable": [[list(corner) for corner in outline] for outline in self.ungradable],
        }
        if any(self.causes):
            data["causes"] = [cause and cause.value for cause in self.causes]
        return data

    def less(self, other: "Region") -> Self:
        """This region, with the other's ungradable areas left out as well."""
        return type(self)(
            self.graded, self.ungradable + other.ungradable, self.causes + other.causes
        )

    def graded_only_in(self, area: BaseGeometry) -> Self:
        """With this area in place of its graded outlines."""
        # No outline at all would mean the whole image.
        return type(self)(tuple(outlines_of(area)) or ((),), self.ungradable, self.causes)

    def caused_by(self, cause: Cause) -> Self:
        """With only those ungradable areas that have this cause."""
        outlines = tuple(
            one for one, its in zip(self.ungradable, self.causes, strict=True) if its is cause
        )
        return type(self)(self.graded, outlines, (cause,) * len(outlines))

    def without(self, area: BaseGeometry) -> Self:
        """With the area cut out of the ungradable ones, so that it counts again."""
        pieces = [
            (piece, cause)
            for outline, cause in zip(self.ungradable, self.causes, strict=True)
            for piece in outlines_of(_union([outline]) - area)
            if shapely.Polygon(piece).area >= _SMALLEST_PIECE_PX2
        ]
        return type(self)(self.graded, *map(tuple, zip(*pieces, strict=True)))

    def transposed(self) -> Self:
        return self._mapped(lambda x, y: (y, x))

    def shifted(self, by_px: NDArray[np.float64]) -> Self:
        return self._mapped(lambda x, y: (x + by_px[0], y + by_px[1]))

    def reduced(self, times: float) -> Self:
        """On a copy of the image that is so many times smaller."""
        return self._mapped(lambda x, y: ((x + 0.5) / times - 0.5, (y + 0.5) / times - 0.5))

    def _mapped(self, move: Callable[[float, float], tuple[float, float]]) -> Self:
        graded, ungradable = (
            tuple(tuple(move(x, y) for x, y in outline) for outline in part)
            for part in (self.graded, self.ungradable)
        )
        return type(self)(graded, ungradable, self.causes)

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


def outlines_of(area: BaseGeometry) -> list[Outline]:
    """Outlines whose union is the area. An outline has no hole, so a ring is cut through."""
    outlines: list[Outline] = []
    for part in shapely.get_parts(area):
        if not isinstance(part, shapely.Polygon):
            outlines += outlines_of(part) if part.area else []
        elif part.interiors:
            left, top, right, bottom = part.bounds
            cut = shapely.Polygon(part.interiors[len(part.interiors) // 2]).point_on_surface().x
            for side in (left - 1, right + 1):
                outlines += outlines_of(part & shapely.box(side, top - 1, cut, bottom + 1))
        elif part.area:
            outlines.append(tuple((x, y) for x, y in part.exterior.coords[:-1]))
    return outlines


def without_hairlines(area: BaseGeometry) -> BaseGeometry:
    """The area without the slivers that rounding leaves where two outlines share an edge."""
    return area.buffer(-_HAIRLINE_PX, join_style="mitre").buffer(_HAIRLINE_PX, join_style="mitre")


def area_of(mask: NDArray[np.bool_], tolerance_px: float = 0.75) -> BaseGeometry:
    """The pixels that are set, as a shape that strays from them by at most the tolerance."""
    rings, tree = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes: dict[int, list[NDArray[Any]]] = {}
    for index, ring in enumerate(rings):
        if len(ring) >= 3:
            parent = int(tree[0, index, 3])
            holes.setdefault(index if parent < 0 else parent, []).append(ring[:, 0])
    # Contours run through the centres of the outermost pixels, half a pixel inside their edge.
    parts = [
        shapely.make_valid(shapely.Polygon(shell, inner)).buffer(0.5, join_style="mitre")
        for shell, *inner in holes.values()
    ]
    return shapely.union_all(parts).simplify(tolerance_px)


def _union(outlines: Sequence[Outline]) -> BaseGeometry:
    # A freehand outline may cross itself, which shapely's set operations refuse.
    return shapely.union_all(
        [
            shapely.make_valid(shapely.Polygon(outline), method="structure", keep_collapsed=False)
            for outline in outlines
            if len(outline) >= 3
        ]
    )
