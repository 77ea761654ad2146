"""The first matches between two mosaics, from the pattern of each cone's neighbours.

A cone's brightness changes from day to day, which defeats matching by pixels. Its place does not.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

Floats = NDArray[np.float64]
Pairs = NDArray[np.intp]  # rows of (index in the first mosaic, index in the second)

_NEIGHBOURS = 36
_GRID_NODES, _REACH_IN_SPACINGS, _DOT_SIGMA_IN_SPACINGS = 21, 3.6, 0.2
# A match is believed if this many of the matches nearest to it moved the same way.
_WITNESSES, _MIN_AGREEING, _SAME_MOVE_IN_SPACINGS = 12, 4, 0.7
_ROWS_AT_ONCE = 1024


def seed_pairs(first: Floats, second: Floats, spacing_px: float) -> Pairs:
    """Cones that look most like each other, and whose neighbours moved with them."""
    if min(len(first), len(second)) <= _NEIGHBOURS:
        return np.zeros((0, 2), np.intp)
    patterns = _patterns(first, spacing_px), _patterns(second, spacing_px)
    forth, back = _most_alike(*patterns), _most_alike(*patterns[::-1])
    mutual = np.flatnonzero(back[forth] == np.arange(len(first)))
    pairs = np.column_stack([mutual, forth[mutual]])
    if len(pairs) <= _WITNESSES:
        return pairs[:0]
    start = first[pairs[:, 0]]
    moves = second[pairs[:, 1]] - start
    witnesses = KDTree(start).query(start, k=_WITNESSES + 1)[1][:, 1:]
    apart = np.linalg.norm(moves[witnesses] - moves[:, None], axis=2)
    return pairs[(apart < _SAME_MOVE_IN_SPACINGS * spacing_px).sum(axis=1) >= _MIN_AGREEING]


def _patterns(xy: Floats, spacing_px: float) -> NDArray[np.float32]:
    """Each cone's neighbours as soft dots on a grid, scaled so that products are cosines."""
    near = KDTree(xy).query(xy, k=_NEIGHBOURS + 1)[1][:, 1:]
    offsets = ((xy[near] - xy[:, None]) / spacing_px).astype(np.float32)
    nodes = np.linspace(-_REACH_IN_SPACINGS, _REACH_IN_SPACINGS, _GRID_NODES, dtype=np.float32)
    squares = ((offsets[..., None] - nodes) / _DOT_SIGMA_IN_SPACINGS) ** 2
    dots = np.exp(-0.5 * np.minimum(squares, 40))
    grids = (dots[:, :, 1].mT @ dots[:, :, 0]).reshape(len(xy), -1)
    grids -= grids.mean(axis=0)
    return np.asarray(grids / (np.linalg.norm(grids, axis=1, keepdims=True) + 1e-9), np.float32)


def _most_alike(these: NDArray[np.float32], those: NDArray[np.float32]) -> NDArray[np.intp]:
    parts = np.array_split(these, len(these) // _ROWS_AT_ONCE + 1)
    return np.concatenate([(part @ those.T).argmax(axis=1) for part in parts])
