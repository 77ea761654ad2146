"""A piece's points, with every cell once.

Each place's points come from the best tile that is gradable there. At a seam, a cut along a line
would lose or double the cells that the two tiles put on either side of it, so there each cell of
the worse tile is kept unless the better one has it.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from ml.alignment.seeds import Floats
from ml.montage.bending import Bends
from ml.montage.coverage import Coverage
from ml.montage.layout import Layout
from ml.montage.tiles import Tile, mosaic_of
from ml.points import Kind, Points

# A detector misses cells that an edge cuts, so this far inside its own a tile has no veto.
_RIM_IN_SPACINGS, _WIDEST_RIM_PX = 0.6, 6.0
_SAME_CELL_IN_SPACINGS = 0.55
_BENT_BY_PX = 20


@dataclass(frozen=True, eq=False)
class Merged:
    points: Points  # in the piece's pixels
    tiles: tuple[str, ...]
    tile: NDArray[np.intp]  # for each point, which of `tiles` it is from
    tile_xy: Floats  # and where it is there


def merged_points(tiles: Iterable[Tile], layout: Layout, piece: int) -> Merged:
    coverage = Coverage(tiles, layout, piece)
    names = tuple(tile.name for tile in coverage.tiles)
    bends = Bends(layout, names)
    kept: dict[str, Points] = {}
    cores: dict[str, BaseGeometry] = {}
    for tile in coverage.tiles:
        outline = shapely.Polygon(layout.placements[tile.name].corners).buffer(_BENT_BY_PX, 1)
        better = [other.name for other in coverage.tiles_touching(outline) if other.name in kept]
        gradable = tile.points[_inside(tile.area, tile.points.xy)]
        points = gradable
        for other in better:
            there = bends.to_tile(other, bends.from_tile(tile.name, points.xy))
            points = points[~_inside(cores[other], there)]
        taken = Points.joined([kept[other] for other in better])
        if better:
            xy = np.concatenate([bends.from_tile(other, kept[other].xy) for other in better])
            taken.xy[:] = bends.to_tile(tile.name, xy)
        kept[tile.name] = points[~_are_among(points, taken, gradable)]
        spacing_px = np.sqrt(tile.area.area / max(len(mosaic_of(gradable)), 1))
        cores[tile.name] = tile.area.buffer(-min(_RIM_IN_SPACINGS * spacing_px, _WIDEST_RIM_PX), 2)

    merged = Points.joined([*kept.values()])
    tile_xy = merged.xy.copy()
    in_piece = [layout.placements[name].to_piece(points.xy) for name, points in kept.items()]
    merged.xy[:] = np.concatenate([np.zeros((0, 2)), *in_piece])
    return Merged(merged, names, np.repeat(np.arange(len(kept)), [*map(len, in_piece)]), tile_xy)


def _inside(area: BaseGeometry, xy: Floats) -> NDArray[np.bool_]:
    shapely.prepare(area)
    return np.asarray(shapely.intersects_xy(area, *xy.T))


def _are_among(points: Points, taken: Points, mosaic: Points) -> NDArray[np.bool_]:
    """Which points have a taken one of their kind nearer than their `mosaic` would put another."""
    is_taken = np.zeros(len(points), bool)
    for kind in Kind:
        rows, others = np.flatnonzero(points.kind == kind), taken.of_kind(kind).xy
        if len(rows) and len(others):
            reach_px = kind.traits.max_tolerance_px
            apart_px = KDTree(others, balanced_tree=False).query(
                points.xy[rows], distance_upper_bound=reach_px
            )[0]
            rows, apart_px = rows[apart_px < reach_px], apart_px[apart_px < reach_px]
            spacing_px = KDTree(mosaic.of_kind(kind).xy).query(points.xy[rows], [3])[0][:, 0]
            is_taken[rows] = apart_px < _SAME_CELL_IN_SPACINGS * spacing_px
    return is_taken
