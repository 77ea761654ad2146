"""Which tile is used at each place of a piece: the best of those that are gradable there."""

from collections.abc import Iterable

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from ml.montage.layout import Layout
from ml.montage.tiles import Tile

# Of two tiles of one quality, the one with finer pixels is better: by this much if twice as fine.
_QUALITY_PER_OCTAVE = 0.1


def best_first(tiles: Iterable[Tile], layout: Layout, piece: int) -> list[Tile]:
    """The piece's tiles, in the order in which they are preferred."""

    def rank(tile: Tile) -> tuple[float, str]:
        octaves = round(float(np.log2(layout.placements[tile.name].scale)), 1)
        return _QUALITY_PER_OCTAVE * octaves - tile.quality, tile.name

    names = {*layout.piece(piece).tiles}
    return sorted((tile for tile in tiles if tile.name in names), key=rank)


class Coverage:
    """Places and areas are in the piece's pixels."""

    def __init__(self, tiles: Iterable[Tile], layout: Layout, piece: int) -> None:
        self.tiles = best_first(tiles, layout, piece)
        self._areas = [layout.placements[tile.name].area_in_piece(tile.area) for tile in self.tiles]
        self._tree = shapely.STRtree(self._areas)

    def tiles_at(self, xy: ArrayLike) -> list[Tile]:
        """The tiles that are gradable at a place, the best first."""
        return self.tiles_touching(shapely.Point(np.asarray(xy)))

    def tiles_touching(self, area: BaseGeometry) -> list[Tile]:
        """The tiles that are gradable anywhere in an area, the best first."""
        return [self.tiles[rank] for rank in sorted(self._tree.query(area, "intersects"))]

    def used_areas(self) -> dict[str, BaseGeometry]:
        """Where each tile is the best. They do not overlap, and make up all that is gradable."""
        used = {}
        for rank, (tile, area) in enumerate(zip(self.tiles, self._areas, strict=True)):
            for better in sorted(self._tree.query(area)):
                if better < rank:
                    area -= self._areas[better]
            used[tile.name] = area
        return used

    def gradable_area(self) -> BaseGeometry:
        return shapely.union_all(self._areas)
