"""Whether imported marks cover their whole image. An unmarked cone is not background."""

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import Delaunay, KDTree, QhullError

from ml.regions import Outline, Region, Shape

_MIN_MARKS = 6
_ASKED = 10_000  # marks, for their usual spacing
# Lengths are in spacings between neighbouring marks.
_WIDEST_GAP = 4.0
_UNMARKED_BORDER = 1.5
_MARGIN = 0.25
# Shares of the image.
_PLAINLY_PARTIAL = 0.8
_PLAIN_HOLE = 0.1


def marked_region(
    xy: NDArray[np.float64], shape: Shape, ungradable: Region | None = None
) -> Region:
    """The whole image, or the marks' outline where they plainly leave part of it out.

    No marks are expected in the areas that are known to be `ungradable`.
    """
    if len(xy) < _MIN_MARKS:
        return Region()
    # The third neighbour, because the first is far too close in an irregular mosaic.
    tree = KDTree(xy, balanced_tree=False)
    spacing_px = float(np.median(tree.query(xy[:: len(xy) // _ASKED + 1], k=[4])[0]))
    if spacing_px <= 0 or _occupied_share(xy, shape, 2 * spacing_px) > 0.9:
        return Region()
    try:
        triangles = Delaunay(xy).simplices
    except QhullError:
        return Region()
    corners, local_px = xy[triangles], tree.query(xy, k=[4])[0][:, 0]
    longest_px = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    within = longest_px <= _WIDEST_GAP * np.median(local_px[triangles], axis=1)
    patches = shapely.coverage_union_all(shapely.polygons(corners[within]))
    # A mark that stands alone was graded too.
    alone = np.setdiff1d(np.arange(len(xy)), triangles[within])
    marked = shapely.union_all([shapely.make_valid(patches), shapely.MultiPoint(xy[alone])])
    image = Region().geometry(shape)
    gradable = (ungradable or Region()).geometry(shape)
    border_px = _UNMARKED_BORDER * spacing_px
    reach = marked.buffer(border_px, quad_segs=2)
    if reach.intersection(gradable).area >= _PLAINLY_PARTIAL * gradable.area:
        return Region()
    # Marks that stop at an ungradable area grade the retina right up to its edge.
    along_areas = reach.intersection(image.difference(gradable).buffer(border_px, quad_segs=2))
    outline = marked.buffer(_MARGIN * spacing_px, quad_segs=2).union(along_areas)
    outline = outline.simplify(_MARGIN * spacing_px / 4)
    parts = shapely.get_parts(outline.intersection(image))
    holes = [shapely.Polygon(ring) for part in parts for ring in part.interiors]
    return Region(
        graded=tuple(_corners(part) for part in parts),
        ungradable=tuple(
            _corners(hole)
            for hole in holes
            if hole.intersection(gradable).area > _PLAIN_HOLE * image.area
            and not shapely.contains_xy(hole, xy).any()
        ),
    )


def covers(region: Region, other: Region, shape: Shape) -> bool:
    """Whether marks that grade one region leave none of the other plainly out."""
    wanted = other.geometry(shape)
    return bool(region.geometry(shape).intersection(wanted).area >= _PLAINLY_PARTIAL * wanted.area)


def _occupied_share(xy: NDArray[np.float64], shape: Shape, square_px: float) -> float:
    size = np.array(shape[::-1])
    squares = np.maximum(size // square_px, 1)
    column, row = np.clip(xy * squares // size, 0, squares - 1).T
    return len(np.unique(row * squares[0] + column)) / float(squares.prod())


def _corners(polygon: shapely.Polygon) -> Outline:
    return tuple((round(x, 2), round(y, 2)) for x, y, *_ in polygon.exterior.coords[:-1])
