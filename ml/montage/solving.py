"""Solves all joins together, so that errors do not add up round a loop."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from ml.montage.layout import Join, Placement
from ml.montage.tiles import Tile


def solve(tiles: Sequence[Tile], joins: Sequence[Join]) -> tuple[dict[str, Placement], list[Join]]:
    number = {tile.name: n for n, tile in enumerate(tiles)}
    ends = np.reshape([(number[j.first], number[j.second]) for j in joins], (-1, 2)).astype(int)
    steps = np.reshape([np.mean(j.anchors, axis=0) for j in joins], (-1, 4))
    rows = np.repeat(np.arange(len(joins)), 2)
    links = sparse.csr_array(
        (np.tile([-1.0, 1.0], len(joins)), (rows, ends.ravel())), (len(joins), len(tiles))
    )
    normal = links.T @ links + 1e-9 * sparse.eye_array(len(tiles))
    corners = spsolve(normal.tocsc(), links.T @ (steps[:, :2] - steps[:, 2:])).reshape(-1, 2)
    groups = connected_components(normal)[1]
    return {
        tile.name: Placement(
            int(group), tile.shape, x + (tile.shape[1] - 1) / 2, y + (tile.shape[0] - 1) / 2
        )
        for tile, group, (x, y) in zip(tiles, groups, corners, strict=True)
    }, [*joins]
