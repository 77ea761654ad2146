"""Places tiles: finds their joins, solves them together, and lays out the pieces."""

from collections.abc import Callable, Collection, Sequence

from ml import limits
from ml.montage.layout import Join, Layout
from ml.montage.pieces import laid_out
from ml.montage.searching import Search
from ml.montage.solving import solve
from ml.montage.tiles import Tile

Apart = Collection[tuple[str, str]]


def place(
    tiles: Sequence[Tile],
    *,
    earlier: Layout | None = None,
    apart: Apart = (),
    on_progress: Callable[[float], object] = lambda share: None,
) -> Layout:
    """Places every tile, in a piece of its own if it fits nowhere.

    The `earlier` layout's joins between these tiles are kept, and so are the places of pieces that
    were moved by hand. The pairs in `apart` are never joined to each other.
    """
    limits.check_tile_count(len(tiles))
    if not tiles:
        return Layout({}, ())
    search = Search(tiles, _kept(tiles, earlier, apart), apart)
    search.join_neighbours_by_cones(lambda share: on_progress(0.3 * share))
    search.join_lookalikes()
    on_progress(0.5)
    layout = _solved(tiles, search.joins)
    if len(layout.pieces) > 1:
        search.join_the_rest_by_correlation(layout)
        layout = _solved(tiles, search.joins)
    on_progress(0.75)
    search.join_overlapping(layout, earlier)
    on_progress(1.0)
    return _solved(tiles, search.joins, earlier)


def resolve(tiles: Sequence[Tile], earlier: Layout, *, apart: Apart = ()) -> Layout:
    """Solves the earlier joins of these tiles again. It needs no points and no pixels."""
    return _solved(tiles, _kept(tiles, earlier, apart), earlier) if tiles else Layout({}, ())


def snap(
    tiles: Sequence[Tile], layout: Layout, piece: int, x: float, y: float, *, apart: Apart = ()
) -> Layout | None:
    """Joins a loose piece, dropped with its top-left pixel at x, y of the montage, to tiles near.

    None if it fits none of them. It may be a quarter of a tile out.
    """
    dropped = layout.moved(piece, x, y)
    search = Search(tiles, _kept(tiles, layout, apart), apart)
    known = len(search.joins)
    search.join_nearby(dropped, piece)
    if len(search.joins) == known:
        return None
    search.join_overlapping(_solved(tiles, search.joins), layout)
    return _solved(tiles, search.joins, dropped)


def _kept(tiles: Sequence[Tile], earlier: Layout | None, apart: Apart) -> list[Join]:
    names, refused = {tile.name for tile in tiles}, {*map(frozenset, apart)}
    joins = earlier.joins if earlier else ()
    return [join for join in joins if join.pair <= names and join.pair not in refused]


def _solved(tiles: Sequence[Tile], joins: Sequence[Join], earlier: Layout | None = None) -> Layout:
    return laid_out(tiles, *solve(tiles, joins), earlier)
