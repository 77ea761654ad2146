"""A montage is worked through in overlapping tiles, so that memory does not grow with its size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.points import Kind, Points
from ml.regions import Shape

Window = tuple[slice, slice]  # rows, columns


@dataclass(frozen=True)
class Tile:
    """The part of an image that one pass answers for. Bottom and right are exclusive."""

    top: int
    bottom: int
    left: int
    right: int

    def window(self, margin_px: int, shape: Shape) -> Window:
        """The tile with its surroundings, as far as the image has any."""
        return (
            slice(max(0, self.top - margin_px), min(shape[0], self.bottom + margin_px)),
            slice(max(0, self.left - margin_px), min(shape[1], self.right + margin_px)),
        )

    def holds(self, xy: NDArray[np.float64], slack_px: float = 0) -> NDArray[np.bool_]:
        """With slack, both neighbours report a cell on their seam, and `distinct` keeps one."""
        low = np.array([self.left, self.top]) - 0.5 - slack_px
        high = np.array([self.right, self.bottom]) - 0.5 + slack_px
        return np.asarray(((xy >= low) & (xy < high)).all(axis=1))


def tiles(shape: Shape, side_px: int, *, multiple_of: int = 1) -> Iterator[Tile]:
    """Tiles of about equal size and at most about `side_px`, which cover the image exactly once."""

    def cuts(length: int) -> list[int]:
        count = ceil(length / side_px)
        return [length * n // count // multiple_of * multiple_of for n in range(count)] + [length]

    for rows, columns in product(pairwise(cuts(shape[0])), pairwise(cuts(shape[1]))):
        yield Tile(*rows, *columns)


def origin(window: Window) -> NDArray[np.float64]:
    return np.array([window[1].start, window[0].start], np.float64)


def distinct(parts: Sequence[tuple[Points, float]]) -> Points:
    """Joins parts, each with a radius. Of two points of a kind within both radii, one stays."""
    points = Points.joined([part for part, _ in parts])
    if not len(points):
        return points
    radius_px = np.concatenate([np.full(len(part), radius) for part, radius in parts])
    keep = np.ones(len(points), bool)
    for kind in Kind:
        rows = np.flatnonzero(points.kind == kind)
        if len(rows) < 2:
            continue
        rows = rows[np.argsort(-points.score[rows], kind="stable")]
        xy = np.ascontiguousarray(points.xy[rows])
        tree = KDTree(xy, balanced_tree=False)
        # A few neighbours each, not all pairs within the widest radius: scales vary over a montage.
        # Where four tiles meet, one cell can be there four times.
        for chunk in np.array_split(np.arange(len(rows)), len(rows) // 200_000 + 1):
            distance, other = tree.query(xy[chunk], k=6, distance_upper_bound=radius_px.max())
            other = np.minimum(other, len(rows) - 1)
            limit = np.minimum(radius_px[rows[chunk], None], radius_px[rows[other]])
            keep[rows[chunk]] = ~((other < chunk[:, None]) & (distance < limit)).any(axis=1)
    return Points.joined([points[keep]])
