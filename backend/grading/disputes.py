"""Where two gradings of an image disagree: in the kinds graded, the area graded, or a mark."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from backend.annotations.comparison import Rows, pairs_by_position
from ml.points import Kind
from ml.regions import Shape, without_hairlines
from ml.scoring import Grading

# Whatever is held for both gradings is a pair, in this order.
SIDES = ("first", "second")
NONE = -1


class About(StrEnum):
    KIND = "kind"  # Only one of the two graded this kind of cell.
    AREA = "area"  # Only one graded here.
    POINT = "point"  # Both graded here, and marked it differently.


@dataclass(frozen=True, eq=False)
class Dispute:
    about: About
    x: float
    y: float
    # What each says is here; of a kind or an area, a kind that they graded. None is nothing.
    first: Kind | None
    second: Kind | None
    # The rows of each grading's points that are kept if it is right, and of the first's that go.
    rows: tuple[Rows, Rows]
    dropped: Rows
    area: BaseGeometry | None = None

    @property
    def graded_by(self) -> int:
        """The one side that graded the kind or the area."""
        return int(self.first is None)


@dataclass(frozen=True, eq=False)
class Difference:
    # Kinds, then areas from the largest, then points from top to bottom.
    disputes: list[Dispute]
    # Rows of the first's points: those that both graded alike, and the others in no dispute.
    agreed: Rows
    uncompared: Rows
    # For each of the second's points, the row of the first's on the same cell, or NONE.
    partners: Rows


def difference_of(first: Grading, second: Grading, shape: Shape) -> Difference:
    """Compares all that two graders said. Unlike the scores, it reaches to the image's edge."""
    cells = _Cells(first, second, shape)
    areas = cells.area_disputes()
    points = cells.point_disputes()
    kinds = cells.kind_disputes()
    rows = cells.rows[0]
    is_open = ~cells.is_disputed & (rows != NONE)
    is_agreed = cells.is_in_both & (cells.says[0] == cells.says[1]) & (cells.says[0] != NONE)
    in_kinds = np.concatenate([np.zeros(0, np.intp), *(each.dropped for each in kinds)])
    return Difference(
        disputes=kinds + areas + points,
        agreed=rows[is_open & is_agreed],
        uncompared=np.setdiff1d(rows[is_open & ~is_agreed], in_kinds),
        partners=cells.partners,
    )


class _Cells:
    """Every cell that either marked. Each is drawn into at most one dispute."""

    def __init__(self, first: Grading, second: Grading, shape: Shape) -> None:
        self.gradings, self.shape = (first, second), shape
        ours, theirs = pairs_by_position(first.points, second.points)
        self.partners = np.full(len(second.points), NONE, np.intp)
        self.partners[theirs] = ours
        # The first's points come first, in their own order.
        only_second = np.flatnonzero(self.partners == NONE)
        self.rows = np.full((2, len(first.points) + len(only_second)), NONE, np.intp)
        self.rows[0, : len(first.points)] = np.arange(len(first.points))
        self.rows[1, ours], self.rows[1, len(first.points) :] = theirs, only_second
        # For each side's marks, whether they lie in each side's region.
        self.inside = [
            np.array([other.region.contains(one.points.xy, shape) for other in self.gradings])
            for one in self.gradings
        ]
        self.is_in_both = self._by_cell([each.all(axis=0) for each in self.inside], True).all(
            axis=0
        )
        graded_kinds = [
            np.where(np.isin(one.points.kind, one.kinds), one.points.kind.astype(int), NONE)
            for one in self.gradings
        ]
        self.says = self._by_cell(graded_kinds, NONE)
        self.is_disputed = np.zeros(self.rows.shape[1], bool)

    def area_disputes(self) -> list[Dispute]:
        """One for each piece that one alone graded. Their pieces with no marks make one."""
        first, second = (one.region.geometry(self.shape) for one in self.gradings)
        pieces = [
            (side, piece)
            for side, area in enumerate((first - second, second - first))
            for piece in shapely.get_parts(without_hairlines(area))
            if piece.area
        ]
        if not pieces:
            return []
        tree = shapely.STRtree([piece for _, piece in pieces])
        places = []
        for grading, inside in zip(self.gradings, self.inside, strict=True):
            places.append(place := np.full(len(grading.points), NONE))
            rows = np.flatnonzero(inside[0] != inside[1])
            at, number = tree.query_nearest(shapely.points(grading.points.xy[rows]), max_distance=1)
            place[rows[at]] = number
        # Two marks on one cell go the same way, although an edge may run between them.
        by_side = self._by_cell(places, NONE)
        piece_of = np.where(by_side[0] == NONE, by_side[1], by_side[0])
        self.is_disputed |= piece_of != NONE
        groups: dict[tuple[int, int], list[int]] = {}
        for number, (side, _) in enumerate(pieces):
            has_marks = (self.says[side, piece_of == number] != NONE).any()
            groups.setdefault((side, number if has_marks else NONE), []).append(number)
        found = []
        for (side, _), numbers in groups.items():
            area = shapely.multipolygons([pieces[number][1] for number in numbers])
            ours, theirs = (rows[rows != NONE] for rows in self.rows[:, np.isin(piece_of, numbers)])
            x, y = area.point_on_surface().coords[0]
            graded = _only(side, self.gradings[side].kinds[0])
            found.append(Dispute(About.AREA, x, y, *graded, (ours, theirs), ours, area))
        return sorted(found, key=lambda each: -shapely.area(each.area))

    def point_disputes(self) -> list[Dispute]:
        first, second = self.gradings
        of_both = np.isin(self.says, [kind for kind in first.kinds if kind in second.kinds])
        is_judged = of_both.any(axis=0) | (self.says != NONE).all(axis=0)
        differ = ~self.is_disputed & self.is_in_both & is_judged & (self.says[0] != self.says[1])
        self.is_disputed |= differ
        found = []
        for cell in np.flatnonzero(differ):
            rows, says = self.rows[:, cell : cell + 1], self.says[:, cell]
            ours, theirs = (rows[side][: int(says[side] != NONE)] for side in (0, 1))
            x, y = (
                second.points.xy[theirs[0]] if len(theirs) else first.points.xy[ours[0]]
            ).tolist()
            one, other = (None if kind == NONE else Kind(kind) for kind in says)
            dropped = rows[0][rows[0] != NONE]
            found.append(Dispute(About.POINT, x, y, one, other, (ours, theirs), dropped))
        return sorted(found, key=lambda each: (each.y, each.x))

    def kind_disputes(self) -> list[Dispute]:
        """One for each kind that one alone graded, with its marks that are in no other dispute."""
        first, second = self.gradings
        left = [rows[rows != NONE] for rows in self.rows[:, ~self.is_disputed]]
        y, x = (np.array(self.shape) / 2 - 0.5).tolist()
        found = []
        for kind in sorted(set(first.kinds) ^ set(second.kinds)):
            ours, theirs = (
                rows[one.points.kind[rows] == kind]
                for one, rows in zip(self.gradings, left, strict=True)
            )
            graded = _only(int(kind in second.kinds), kind)
            found.append(Dispute(About.KIND, x, y, *graded, (ours, theirs), ours))
        return found

    def _by_cell(self, values: list[Any], missing: int) -> NDArray[Any]:
        """From a value for each side's points to one for each side and cell."""
        # NONE picks the last element, which is the one appended.
        return np.array(
            [np.append(each, missing)[rows] for each, rows in zip(values, self.rows, strict=True)]
        )


def _only(side: int, kind: Kind) -> tuple[Kind | None, Kind | None]:
    return (None, kind) if side else (kind, None)
