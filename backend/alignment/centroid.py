"""The cone density centroid of a montage, which a lead can accept as its fovea."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from backend.alignment.editing import BUSY, tiles_with_points
from backend.alignment.reading import Placed
from ml.metrics.density import NEAREST_CELLS, density_map
from ml.metrics.fovea import why_no_fovea
from ml.metrics.tessellation import tessellate
from ml.montage import tiles as plain
from ml.montage.coverage import Coverage
from ml.montage.layout import Layout
from ml.montage.merging import merged_points
from ml.points import Kind

# Only the retina around the densest place is measured, so that a page can wait for it. This is
# how far, in radii of the cells that give a density: well past the centroid's contour.
_REACH_IN_RADII = 12
_TILES_SEARCHED, _PLACES_IN_A_TILE = 12, 200


@dataclass(frozen=True)
class Centroid:
    at: tuple[float, float] | None = None  # on the canvas
    why_not: str = ""


def density_centroid(placed: Placed) -> Centroid:
    if (tiles := tiles_with_points(placed)) is None:
        return Centroid(why_not=BUSY)
    layout = placed.layout
    if not (densest := _densest_place(tiles, layout)):
        return Centroid(why_not="There is no density centroid: too few cones were found.")
    piece, near = densest
    outlines = {name: shapely.Polygon(at.corners) for name, at in layout.placements.items()}
    names = {name for name in layout.piece(piece).tiles if outlines[name].intersects(near)}
    tiles = [tile for tile in tiles if tile.name in names]
    layout = replace(layout, joins=tuple(join for join in layout.joins if join.pair <= names))
    imaged = shapely.union_all([outlines[name] for name in names]) & near
    window = (Coverage(tiles, layout, piece).gradable_area() & near).buffer(0)
    cells = tessellate(merged_points(tiles, layout, piece).points.of_kind(Kind.CONE).xy, window)
    density = density_map(cells)
    if (why := why_no_fovea(cells, density, imaged, window)) or density is None:
        return Centroid(why_not=f"There is no density centroid: {why}.")
    in_piece = np.array([density.metrics["centroid_x"], density.metrics["centroid_y"]], float)
    x, y = (in_piece + placed.canvas.corner(piece)).tolist()
    return Centroid((x, y))


def _densest_place(tiles: list[plain.Tile], layout: Layout) -> tuple[int, shapely.Polygon] | None:
    """Its piece, and the square around it that is to be measured."""

    def density(tile: plain.Tile) -> float:
        return len(tile.cones_xy) / tile.area.area / layout.placements[tile.name].scale ** 2

    # A lone tile may be of another eye, and counts only where nothing is joined.
    joined = {name for piece in layout.pieces if len(piece.tiles) > 1 for name in piece.tiles}
    tiles = [tile for tile in tiles if tile.name in joined] or tiles
    tiles = [tile for tile in tiles if len(tile.cones_xy) > NEAREST_CELLS and tile.area.area]
    places = []
    for tile in sorted(tiles, key=density)[-_TILES_SEARCHED:]:
        at = layout.placements[tile.name]
        xy = at.to_piece(tile.cones_xy)
        tried = xy[:: len(xy) // _PLACES_IN_A_TILE + 1]
        radii = KDTree(xy).query(tried, k=[NEAREST_CELLS])[0][:, 0]
        places.append((radii.min(), at.piece, *tried[radii.argmin()]))
    if not places:
        return None
    radius, piece, x, y = min(places)
    return piece, shapely.Point(x, y).buffer(_REACH_IN_RADII * radius, cap_style="square")
