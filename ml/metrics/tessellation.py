"""Each cell's Voronoi area, sides and neighbour distances, without a loop over cells."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import Delaunay, QhullError
from shapely.geometry.base import BaseGeometry

from ml.cells import distinct_places

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Four points on one circle leave a side of no length, which rounding makes this short instead.
_NO_SIDE = 1e-6
_MANY_CELLS = 5_000
# SciPy's own, with no last pass over the outer planes (Q5) and depth first (Q7): a third quicker.
_QHULL = "Qbb Qc Qz Q12 Q5 Q7"


@dataclass(frozen=True, eq=False)
class Tessellation:
    """One entry for each cell in the window. Area and sides mean nothing unless it is bound."""

    xy: Floats
    window: BaseGeometry
    bound: NDArray[np.bool_]
    area_px2: Floats
    sides: Floats
    # To Delaunay neighbours; NaN for a cell with none.
    nearest_px: Floats
    intercell_px: Floats
    furthest_px: Floats


def tessellate(xy: Floats, window: BaseGeometry) -> Tessellation:
    """Clips the points to the window first, as Metricks does. Marks on one spot are one cell."""
    shapely.prepare(window)
    xy = distinct_places(xy[shapely.intersects_xy(window, *xy.T)])
    count = len(xy)
    triangles, beside = _triangulate(xy)
    vertices = _circumcentres(xy.take(triangles, axis=0))

    # Each edge once: from the later of its two triangles, or from its only one on the hull.
    triangle, corner = np.nonzero(beside < np.arange(len(triangles))[:, None])
    other = beside[triangle, corner]
    ends = triangles[triangle, [(corner + 1) % 3, (corner + 2) % 3]]
    distance = _lengths(xy, ends[0], xy, ends[1])
    side = np.where(other < 0, np.inf, _lengths(vertices, triangle, vertices, other))

    bound = np.bincount(triangles.ravel(), minlength=count) > 0
    bound[ends[:, other < 0]] = False
    bound[triangles[~shapely.contains_xy(window, *vertices.T)]] = False
    neighbours = ~(side < _NO_SIDE * distance)
    cell = ends[:, neighbours].ravel()
    sides = np.bincount(cell, minlength=count).astype(np.float64)
    # Each side is the base of a triangle whose height is half the way to the neighbour.
    area_px2 = np.bincount(cell, np.tile((side * distance)[neighbours], 2) / 4, count)
    if not window.equals(window.convex_hull):
        bound[_cut_cells(xy, triangles, vertices, bound, window)] = False
        neighbours &= _within(xy, ends, distance, window)

    cell = ends[:, neighbours].ravel()
    distance = np.tile(distance[neighbours], 2)
    reached = np.bincount(cell, minlength=count)
    nearest, furthest = np.full((2, count), np.nan)
    np.fmin.at(nearest, cell, distance)
    np.fmax.at(furthest, cell, distance)
    return Tessellation(
        xy=xy,
        window=window,
        bound=bound,
        area_px2=area_px2.astype(np.float64),
        sides=sides,
        nearest_px=nearest,
        intercell_px=np.bincount(cell, distance, count) / np.where(reached > 0, reached, np.nan),
        furthest_px=furthest,
    )


def _lengths(start: Floats, rows: Indices, end: Floats, end_rows: Indices) -> Floats:
    return np.hypot(*(start.take(rows, axis=0) - end.take(end_rows, axis=0)).T)


def _triangulate(xy: Floats) -> tuple[Indices, Indices]:
    """The corners of each triangle, and the triangle opposite each corner (-1 on the hull)."""
    none = np.zeros((0, 3), np.intp)
    if len(xy) < 3:
        return none, none
    try:
        delaunay = Delaunay(xy - xy.mean(axis=0), qhull_options=_QHULL)
    except QhullError:  # all on one line
        return none, none
    return delaunay.simplices, delaunay.neighbors


def _circumcentres(corners: Floats) -> Floats:
    (bx, by), (cx, cy) = ((corners[:, k] - corners[:, 0]).T for k in (1, 2))
    b2, c2 = bx**2 + by**2, cx**2 + cy**2
    twice_cross = 2 * (bx * cy - by * cx)
    # A flat triangle on the hull has no centre, and NaN lies in no window.
    twice_cross[twice_cross == 0] = np.nan
    offset = np.column_stack([cy * b2 - by * c2, bx * c2 - cx * b2]) / twice_cross[:, None]
    return corners[:, 0] + offset


def _cut_cells(
    xy: Floats, triangles: Indices, vertices: Floats, bound: NDArray[np.bool_], window: BaseGeometry
) -> Indices:
    """Cells with every vertex in the window that a thin or small ungradable part still crosses."""
    cell, vertex = triangles.ravel(), np.repeat(vertices, 3, axis=0)
    radius = np.zeros(len(xy))
    np.fmax.at(radius, cell, np.hypot(*(vertex - xy.take(cell, axis=0)).T))
    suspect = bound.copy()
    suspect[bound] = _near_edge(xy[bound], radius[bound], window)
    cell, vertex = cell[suspect[cell]], vertex[suspect[cell]]
    suspects, index = np.unique(cell, return_inverse=True)
    if not len(suspects):
        return suspects
    order = np.argsort(index)
    polygons = shapely.convex_hull(shapely.multipoints(vertex[order], indices=index[order]))
    return suspects[~shapely.contains_properly(window, polygons)]


def _within(xy: Floats, ends: Indices, distance: Floats, window: BaseGeometry) -> NDArray[np.bool_]:
    """Whether each edge stays in the window: cells across a shadow are not neighbours."""
    longest = np.zeros(len(xy))
    np.fmax.at(longest, ends[0], distance)
    suspect = _near_edge(xy, longest, window)[ends[0]]
    within = np.ones(len(distance), bool)
    within[suspect] = shapely.covers(window, shapely.linestrings(xy[ends[:, suspect].T]))
    return within


def _near_edge(xy: Floats, reach: Floats, window: BaseGeometry) -> NDArray[np.bool_]:
    """Whether the window's edge may come within each point's reach."""
    edge = window.boundary
    shapely.prepare(edge)
    near = np.ones(len(xy), bool)
    if len(xy) > _MANY_CELLS:
        # Points that are well clear of the edge need no square of their own.
        usual = float(np.quantile(reach, 0.99))
        band = edge.buffer(1.5 * usual, quad_segs=2)
        shapely.prepare(band)
        near = (reach > usual) | shapely.intersects_xy(band, *xy.T)
    at, reach = xy[near].T, reach[near]
    near[near] = shapely.intersects(edge, shapely.box(*(at - reach), *(at + reach)))
    return near
