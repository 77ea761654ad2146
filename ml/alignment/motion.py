"""The map between two scanned images, from a few dozen matches.

It is a shift, a turn and a scale, and what eye motion adds: each row is moved as a whole. That part
is a Gaussian process, so that it is not taken for a turn.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ml.alignment.landmarks import Places

# Variances in px², and the distances over which each part changes.
_ROW_VARIANCE, _ROW_REACH_PX = 9.0, 150.0
_OPTICS_VARIANCE, _OPTICS_REACH_PX = 1.0, 150.0
_MATCH_VARIANCE = 0.4


@dataclass(frozen=True, eq=False)
class Motion:
    source: Places
    shift: complex
    turn: complex  # its length is the scale
    turn_sd: float
    weights: Places
    surprise_px: NDArray[np.float64]  # how far each match lies from where the others put it

    @classmethod
    def fitted(cls, source: Places, target: Places) -> Self:
        """Needs three matches or more."""
        middle = source.mean()
        basis = np.column_stack([np.ones(len(source)), source - middle])
        inverse = np.linalg.inv(_covariance(source, source) + _MATCH_VARIANCE * np.eye(len(source)))
        weighted = inverse @ basis
        spread = np.linalg.inv(basis.conj().T @ weighted + 1e-9 * np.eye(2))
        at_middle, turn = spread @ (weighted.conj().T @ target)
        weights = inverse @ (target - basis @ [at_middle, turn])
        turn_sd = float(np.sqrt(abs(spread[1, 1])))
        surprise_px = np.abs(weights) / inverse.diagonal()
        return cls(source, at_middle - turn * middle, turn, turn_sd, weights, surprise_px)

    def rigid(self, places: Places) -> Places:
        return self.shift + self.turn * places

    def __call__(self, places: Places) -> Places:
        parts = self.weights.view(np.float64).reshape(-1, 2).astype(np.float32)
        return self.rigid(places) + _covariance(places, self.source) @ parts @ [1, 1j]


def _covariance(these: Places, those: Places) -> NDArray[np.float32]:
    across, down = (
        np.subtract.outer(part(these).astype(np.float32), part(those).astype(np.float32))
        for part in (np.real, np.imag)
    )
    rows = _ROW_VARIANCE * np.exp(np.abs(down) * (-1 / _ROW_REACH_PX))
    return rows + _OPTICS_VARIANCE / (1 + (across * across + down * down) / _OPTICS_REACH_PX**2)
