"""A piece's points, with every cell once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from ml.alignment.seeds import Floats
from ml.montage.coverage import Coverage
from ml.montage.layout import Layout
from ml.montage.tiles import Tile
from ml.points import Points


@dataclass(frozen=True, eq=False)
class Merged:
    points: Points  # in the piece's pixels
    tiles: tuple[str, ...]
    tile: NDArray[np.intp]  # for each point, which of `tiles` it is from
    tile_xy: Floats  # and where it is there


def merged_points(tiles: Iterable[Tile], layout: Layout, piece: int) -> Merged:
    """Each place's points, from the best tile that is gradable there."""
    coverage = Coverage(tiles, layout, piece)
    used = coverage.used_areas()
    parts = []
    for tile in coverage.tiles:
        xy = layout.placements[tile.name].to_piece(tile.points.xy)
        parts.append(tile.points[np.asarray(shapely.intersects_xy(used[tile.name], *xy.T))])
    points = Points.joined(parts)
    tile_xy = points.xy.copy()
    source = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    for number, tile in enumerate(coverage.tiles):
        points.xy[source == number] = layout.placements[tile.name].to_piece(parts[number].xy)
    return Merged(points, tuple(tile.name for tile in coverage.tiles), source, tile_xy)
