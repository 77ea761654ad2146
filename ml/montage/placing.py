"""Places tiles: finds their joins, solves them together, and lays out the pieces."""

from collections.abc import Callable, Collection, Sequence
from itertools import combinations

import numpy as np

from ml import limits
from ml.alignment.align import align
from ml.montage.layout import Cue, Join, Layout
from ml.montage.pieces import laid_out
from ml.montage.solving import solve
from ml.montage.tiles import Tile


def place(
    tiles: Sequence[Tile],
    *,
    earlier: Layout | None = None,
    apart: Collection[tuple[str, str]] = (),
    on_progress: Callable[[float], object] = lambda share: None,
) -> Layout:
    """Places every tile, in a piece of its own if it fits nowhere.

    The `earlier` layout's joins between these tiles are kept, and so are the places of pieces that
    were moved by hand. The pairs in `apart` are never joined to each other.
    """
    limits.check_tile_count(len(tiles))
    names, refused = {tile.name for tile in tiles}, {*map(frozenset, apart)}
    joins = [j for j in (earlier.joins if earlier else ()) if j.pair <= names]
    done = refused | {join.pair for join in joins}
    for first, second in combinations(tiles, 2):
        if frozenset((first.name, second.name)) not in done:
            joins += _joined(first, second)
    on_progress(1.0)
    return laid_out(tiles, *solve(tiles, [j for j in joins if j.pair not in refused]), earlier)


def resolve(
    tiles: Sequence[Tile], earlier: Layout, *, apart: Collection[tuple[str, str]] = ()
) -> Layout:
    """Solves the earlier joins of these tiles again. It needs no points and no pixels."""
    names, refused = {tile.name for tile in tiles}, {*map(frozenset, apart)}
    joins = [join for join in earlier.joins if join.pair <= names and join.pair not in refused]
    return laid_out(tiles, *solve(tiles, joins), earlier)


def snap(
    tiles: Sequence[Tile],
    layout: Layout,
    piece: int,
    x: float,
    y: float,
    *,
    apart: Collection[tuple[str, str]] = (),
) -> Layout | None:
    """Joins a loose piece, dropped with its top-left pixel at x, y of the montage, to tiles near.

    None if it fits none of them.
    """
    placed = place(tiles, earlier=layout.moved(piece, x, y), apart=apart)
    return placed if len(placed.pieces) < len(layout.pieces) else None


def _joined(first: Tile, second: Tile) -> list[Join]:
    if not (found := align(first.cones_xy, second.cones_xy)):
        return []
    pairs = found.pairs[:: len(found.pairs) // 32 + 1]
    anchors = np.hstack([first.cones_xy[pairs[:, 0]], second.cones_xy[pairs[:, 1]]]).round(1)
    confidence = round(found.seeds / (found.seeds + 40), 3)
    rows = tuple(map(tuple, anchors.tolist()))
    return [Join(first.name, second.name, Cue.CONES, confidence, len(found.pairs), rows)]
