"""Solves all joins together, so that errors do not add up round a loop.

Scales, turns and places are first found one after the other, in a way that a wrong join cannot
sway. Joins that the others contradict are dropped, and turns and places are then refined as one.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from ml.alignment.landmarks import Places, as_places
from ml.alignment.motion import Motion
from ml.alignment.seeds import Floats
from ml.montage.layout import Join, Placement
from ml.montage.tiles import Tile

# Scales this close are one field of view. Eye motion and the optics make up the difference.
_SAME_FIELD, _SAME_FIELD_IN_SDS = 0.04, 2.5
_LEAST_TURN_SD, _TURN_MISFIT_SD = np.radians(0.02), np.radians(0.4)
_PLACE_MISFIT_SD_PX = 2.0
# A join that the solution leaves this far out is wrong.
_WRONG_IN_TILES, _WRONG_PX, _WRONG_TURN, _WRONG_SCALE = 0.03, 12.0, np.radians(5), 0.1
_REWEIGHINGS, _REFINEMENTS = 15, 2


def solve(tiles: Sequence[Tile], joins: Sequence[Join]) -> tuple[dict[str, Placement], list[Join]]:
    """Each tile's place in its group's own frame, and the joins that were kept, with their misfits.

    A group's finest tiles have a scale of 1.
    """
    graph = _Graph(tiles, joins)
    log_scale, turn, place, wrongness = graph.robustly()
    if (wrongness > 1).any():
        # One wrong join strains its neighbours too, so of those at one tile only the worst goes.
        worst = np.zeros(len(tiles))
        np.maximum.at(worst, graph.ends, wrongness[:, None])
        is_kept = (wrongness <= 1) | (wrongness < worst[graph.ends].max(axis=1))
        return solve(tiles, [join for join, kept in zip(joins, is_kept, strict=True) if kept])
    scale = np.exp(log_scale).round(4)
    for _ in range(_REFINEMENTS):
        turn, place = graph.refined(scale, turn, place)
    placements = {
        tile.name: Placement(int(group), tile.shape, at.real, at.imag, angle, size)
        for tile, group, at, angle, size in zip(
            tiles,
            graph.groups,
            place.tolist(),
            np.degrees(turn).round(5).tolist(),
            scale.tolist(),
            strict=True,
        )
    }
    return placements, [replace(join, misfit_px=_misfit_px(join, placements)) for join in joins]


def _misfit_px(join: Join, placements: dict[str, Placement]) -> float:
    anchors = np.array(join.anchors)
    first, second = placements[join.first], placements[join.second]
    apart = first.to_piece(anchors[:, :2]) - second.to_piece(anchors[:, 2:])
    return round(float(np.median(np.hypot(*apart.T))), 2)


class _Graph:
    def __init__(self, tiles: Sequence[Tile], joins: Sequence[Join]) -> None:
        number = {tile.name: n for n, tile in enumerate(tiles)}
        self.ends = np.array([(number[j.first], number[j.second]) for j in joins], int).reshape(
            -1, 2
        )
        self._count = len(tiles)
        self._links = self._at_ends(np.tile([1.0, -1.0], (len(joins), 1)))
        self.groups = connected_components(self._links.T @ self._links)[1]
        # A group can be moved as a whole, so one tile of each is held.
        held = np.zeros(len(tiles))
        held[np.unique(self.groups, return_index=True)[1]] = 1
        self._held = sparse.diags_array(held)

        sizes = np.array([tile.shape[::-1] for tile in tiles], float)
        anchors = [as_places(np.reshape(join.anchors, (-1, 2, 2))) for join in joins]
        motions = [Motion.fitted(*each.T) for each in anchors]
        middles = np.array([each.mean(axis=0) for each in anchors], complex).reshape(-1, 2)
        self._levers = middles - as_places((sizes - 1) / 2)[self.ends]
        self._turns = np.log(np.array([motion.turn for motion in motions], complex))
        self._turn_sds = np.array([motion.turn_sd / abs(motion.turn) for motion in motions])
        self._trust = np.array([join.confidence * np.log1p(join.matches) for join in joins])
        self._wrong_px = np.maximum(_WRONG_IN_TILES * sizes.max(axis=1), _WRONG_PX)

    def robustly(self) -> tuple[Floats, Floats, Places, Floats]:
        """Each tile's log scale, turn and place, and for each join, above 1 if it is wrong."""
        same = np.maximum(_SAME_FIELD, _SAME_FIELD_IN_SDS * self._turn_sds)
        steps = np.where(np.abs(self._turns.real) < same, 0, self._turns.real)
        weights = np.where(steps, self._turn_sds**-2, 1e10)
        log_scale = self._from_differences(steps, weights, 0.01)
        finest = np.full(self._count, np.inf)
        np.minimum.at(finest, self.groups, log_scale)
        log_scale -= finest[self.groups]
        turn = self._from_differences(self._turns.imag, self._turn_sds**-2, np.radians(1))
        turn -= (np.bincount(self.groups, turn) / np.bincount(self.groups))[self.groups]
        wrong_px = (self._wrong_px * np.exp(log_scale))[self.ends].max(axis=1)
        moves = -(np.exp(log_scale + 1j * turn)[self.ends] * self._levers) @ [1, -1]
        place = self._from_differences(moves, self._trust, wrong_px / 3)
        wrongness = [
            np.abs(self._links @ place - moves) / wrong_px,
            np.abs(self._links @ turn - self._turns.imag) / _WRONG_TURN,
            np.abs(self._links @ log_scale - self._turns.real) / (_WRONG_SCALE + same),
        ]
        return log_scale, turn, place, np.max(wrongness, axis=0)

    def refined(self, scale: Floats, turn: Floats, place: Places) -> tuple[Floats, Places]:
        """One step of Gauss-Newton. A tile is turned only as far as its joins insist."""
        levers = (scale * np.exp(1j * turn))[self.ends] * self._levers * [1, -1]
        gaps = self._links @ place + levers.sum(axis=1)
        per_px = sparse.diags_array(1 / (_PLACE_MISFIT_SD_PX * scale[self.ends].max(axis=1)))
        per_turn = sparse.diags_array(1 / np.hypot(self._turn_sds, _TURN_MISFIT_SD))
        rows = sparse.block_array(
            [
                [per_px @ self._at_ends(-levers.imag), per_px @ self._links, None],
                [per_px @ self._at_ends(levers.real), None, per_px @ self._links],
                [per_turn @ self._links, None, None],
                [sparse.eye_array(self._count) / self._usual_turn(), None, None],
                [None, self._held, None],
                [None, None, self._held],
            ]
        )
        errors = np.concatenate(
            [
                per_px @ gaps.real,
                per_px @ gaps.imag,
                per_turn @ (self._links @ turn - self._turns.imag),
                turn / self._usual_turn(),
                np.zeros(2 * self._count),
            ]
        )
        step = spsolve((rows.T @ rows).tocsc(), rows.T @ errors).reshape(3, -1)
        return turn - step[0], place - (step[1] + 1j * step[2])

    def _usual_turn(self) -> float:
        """The SD of the tiles' turns, from what the joins show beyond their own errors."""
        beyond = self._turns.imag**2 - self._turn_sds**2 - _TURN_MISFIT_SD**2
        return float(np.sqrt(max(beyond.sum() / max(2 * len(beyond), 1), _LEAST_TURN_SD**2)))

    def _at_ends(self, values: Floats) -> Any:
        """A matrix with a row for each join, which has these values at its two tiles."""
        rows = np.repeat(np.arange(len(self.ends)), 2)
        shape = len(self.ends), self._count
        return sparse.csr_array((values.ravel(), (rows, self.ends.ravel())), shape)

    def _from_differences(
        self, differences: NDArray[Any], trust: Floats, usual_misfit: Floats | float
    ) -> NDArray[Any]:
        """A value for each tile. A join has less say, the further it stays from the others."""
        say = np.ones(len(trust))
        for _ in range(_REWEIGHINGS):
            weighted = self._links.T @ sparse.diags_array(trust * say)
            held = self._held * (trust.max() if len(trust) else 1)
            normal = (weighted @ self._links + held).astype(differences.dtype)
            values = spsolve(normal.tocsc(), weighted @ differences)
            misfits = np.abs(self._links @ values - differences) / usual_misfit
            before, say = say, np.maximum(misfits, 1) ** -1.5
            if np.allclose(say, before, rtol=0.05, atol=0):
                break
        return np.atleast_1d(values)
