"""Which window of a large image to grade in place of all of it."""

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from ml.points import Points
from ml.regions import Region, Shape
from ml.windows import Cut

SIDE_PX = 256
# Fewer marks than this show padding, or retina with little to learn from.
_MIN_MARKS = 30
_MIN_GRADABLE = 0.8
_MAX_TRIED = 500


def window_to_grade(
    shape: Shape,
    points: Points,
    region: Region,
    *,
    taken: BaseGeometry,
    near_misses: Points | None,
    seed: int,
) -> Cut | None:
    """A mostly gradable square with marks in it, clear of those that are taken. None if none is.

    Given the detector's near misses, it is the one of which the detector is least sure. Without
    them it is drawn at random, as a test sample must be.
    """
    if min(shape) < SIDE_PX or not len(points):
        return None
    # Around marks, since most of a cross-shaped montage is padding.
    centres = np.random.default_rng(seed).permutation(points.xy)[:_MAX_TRIED]
    half = (SIDE_PX - 1) / 2
    centres = centres.clip(half, np.array(shape[::-1]) - 1 - half)
    inside = KDTree(points.xy).query_ball_point(centres, half, p=np.inf)
    order = np.arange(len(centres))
    if near_misses is not None:
        missed = KDTree(near_misses.xy).query_ball_point(
            centres, half, p=np.inf, return_length=True
        )
        unsure = 1 - np.nan_to_num(points.score, nan=1)
        doubts = [
            (unsure[rows].sum() + more) / (len(rows) + more)
            for rows, more in zip(inside, missed, strict=True)
        ]
        order = np.argsort(doubts, kind="stable")[::-1]
    gradable = region.geometry(shape)
    for index in order:
        cut = Cut.around(centres[index], SIDE_PX)
        if len(inside[index]) < _MIN_MARKS or (cut.square & taken).area:
            continue
        if shapely.clip_by_rect(gradable, *cut.square.bounds).area >= _MIN_GRADABLE * SIDE_PX**2:
            return cut
    return None
