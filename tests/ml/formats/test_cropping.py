import numpy as np
import pytest
import shapely

from ml.formats.cropping import Crop, graded_rectangle
from ml.regions import Region

SHAPE = (14, 18)


def largest_by_trying_all(is_graded):
    height, width = is_graded.shape
    return max(
        (bottom - top) * (right - left) * is_graded[top:bottom, left:right].all()
        for top in range(height)
        for bottom in range(top + 1, height + 1)
        for left in range(width)
        for right in range(left + 1, width + 1)
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_crop_is_wholly_graded_and_no_such_rectangle_is_larger(seed):
    rng = np.random.default_rng(seed)
    graded, hole = (tuple(map(tuple, rng.uniform(-4, 22, (n, 2)))) for n in (7, 3))
    region = Region((graded,) * (seed % 2), (hole,))
    y, x = np.indices(SHAPE) - 0.5
    is_graded = shapely.covers(region.geometry(SHAPE), shapely.box(x, y, x + 1, y + 1))
    crop = graded_rectangle(region, SHAPE)
    assert is_graded[crop.slices].all()
    assert crop.width * crop.height == largest_by_trying_all(is_graded)


def test_a_rectangle_in_a_montage_is_kept_to_the_pixel_and_a_sliver_gives_none():
    box = ((999.5, 122.5), (8000.5, 122.5), (8000.5, 776.5), (999.5, 776.5))
    assert graded_rectangle(Region((box,)), (9000, 9000)) == Crop(1000, 123, 7001, 654)
    assert graded_rectangle(Region((((0, 0), (9, 9), (9, 8.5)),)), SHAPE) is None
    assert graded_rectangle(Region((), (((-1, -1), (99, -1), (-1, 99)),)), SHAPE) is None
