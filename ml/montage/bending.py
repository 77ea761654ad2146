"""Takes eye motion out of a piece's tiles, so that a cone lies at one place in all of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ml.alignment.landmarks import as_places, as_xy
from ml.alignment.seeds import Floats
from ml.montage.layout import Layout

# A tile's rows are shifted by a line through so many knots.
_KNOTS = 24
# Against an anchor's weight of 1: how firmly a knot is held to the next, and to no shift at all.
_STIFFNESS, _TO_NO_SHIFT = 0.15, 0.005


class Bends:
    """Maps between tiles' pixels and a frame that is the piece's to within a few pixels."""

    def __init__(self, layout: Layout, tiles: Sequence[str]) -> None:
        self._placements = layout.placements
        self._number = {name: number for number, name in enumerate(tiles)}
        size = len(tiles) * _KNOTS
        columns, weights, gaps = [np.zeros((0, 4), int)], [np.zeros((0, 4))], [np.zeros((0, 2))]
        for join in layout.joins:
            if join.pair <= self._number.keys():
                first, second = np.hsplit(np.array(join.anchors), 2)
                (a, at_a), (b, at_b) = (
                    self._knots(join.first, first),
                    self._knots(join.second, second),
                )
                columns.append(np.hstack([a, b]))
                weights.append(np.hstack([at_a, -at_b]))
                gaps.append(
                    self._placements[join.second].to_piece(second)
                    - self._placements[join.first].to_piece(first)
                )
        values = np.concatenate(weights).ravel()
        anchors = sparse.csr_array(
            (values, np.concatenate(columns).ravel(), np.arange(0, len(values) + 1, 4)),
            (len(values) // 4, size),
        )
        steps = sparse.kron(sparse.eye_array(len(tiles)), np.diff(np.eye(_KNOTS), axis=0))
        normal = anchors.T @ anchors + _STIFFNESS * steps.T @ steps
        normal += _TO_NO_SHIFT * sparse.eye_array(size)
        shifts = spsolve(normal.tocsc(), anchors.T @ np.concatenate(gaps), "MMD_AT_PLUS_A")
        self._shifts = as_places(shifts)

    def from_tile(self, tile: str, xy: Floats) -> Floats:
        return self._placements[tile].to_piece(xy) + self._shift_at(tile, xy)

    def to_tile(self, tile: str, xy: Floats) -> Floats:
        placement = self._placements[tile]
        return placement.to_tile(xy - self._shift_at(tile, placement.to_tile(xy)))

    def _shift_at(self, tile: str, xy: Floats) -> Floats:
        knots, weights = self._knots(tile, xy)
        return as_xy((self._shifts[knots] * weights).sum(axis=1))

    def _knots(self, tile: str, xy: Floats) -> tuple[NDArray[np.intp], Floats]:
        """The two knots that each point lies between, and their weights."""
        along = (xy[:, 1] / self._placements[tile].shape[0]).clip(0, 1 - 1e-9) * (_KNOTS - 1)
        knots = self._number[tile] * _KNOTS + along.astype(np.intp)[:, None] + [0, 1]
        return knots, np.column_stack([1 - along % 1, along % 1])
