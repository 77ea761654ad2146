import numpy as np
import pytest
from scipy.spatial import KDTree

from ml.cells import LONE_SPACING_PX, local_spacing_px, usual_spacing_px, voronoi_labels


def grid(spacing_px, count, left=0):
    return np.mgrid[:count, :count].reshape(2, -1).T * float(spacing_px) + [left, 0]


def test_spacing_is_local_and_a_double_click_does_not_change_it():
    xy = np.concatenate([grid(4, 8), grid(12, 8, left=100), [(12.2, 12)]])

    assert local_spacing_px(xy) == pytest.approx([4] * 64 + [12] * 64 + [4], abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_a_pixel_of_a_cell_is_nearer_to_its_own_mark_than_to_any_other(seed):
    xy = np.random.default_rng(seed).uniform(0, (60, 40), (50, 2))
    y, x = np.indices((40, 60))
    nearest = np.hypot(x[..., None] - xy[:, 0], y[..., None] - xy[:, 1]).argmin(-1)

    labels = voronoi_labels(xy, (40, 60))

    assert np.array_equal(labels[labels > 0] - 1, nearest[labels > 0])
    assert len(np.unique(labels)) > 45


def test_cells_fill_a_mosaic_and_do_not_swallow_the_gap_beside_it():
    labels = voronoi_labels(grid(8, 6), (40, 100))

    assert labels[:, :41].all()
    assert not labels[:, 48:].any()


def test_no_marks_give_no_cells_and_a_lone_mark_a_small_one():
    lone = voronoi_labels(np.array([(50.0, 50.0)]), (100, 100))

    assert not voronoi_labels(np.zeros((0, 2)), (5, 5)).any()
    assert 0 < lone.sum() < np.pi * LONE_SPACING_PX**2


@pytest.mark.parametrize("count", [2, 30, 150, 5000])
def test_the_usual_spacing_is_that_of_all_points_whichever_way_it_is_found(count):
    rng = np.random.default_rng(count)
    grid = 9.0 * np.argwhere(np.ones((71, 71)))[:count]
    xy = rng.permutation(grid + rng.normal(0, 0.7, grid.shape))
    of_all = np.median(KDTree(xy).query(xy, k=2)[0][:, 1])
    assert usual_spacing_px(xy) == pytest.approx(of_all, rel=0.03)
