import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from ml.metrics.density import density_map
from ml.metrics.tessellation import tessellate
from ml.metrics.windows import window_of_cells, window_of_side
from tests.ml.metrics.lattices import hexagonal, square

LATTICE_PER_PX2 = 2 / (3**0.5 * 100)


def fovea(centre=(170.0, 130.0)):
    """A lattice drawn in towards the centre."""
    offset = hexagonal(spacing=8, side=600, jitter=0.05) - 300
    return centre + offset * (1 - 0.35 * np.exp(-((np.hypot(*offset.T) / 120) ** 2)))[:, None]


def test_the_map_of_a_lattice_is_its_density_everywhere():
    found = density_map(tessellate(hexagonal(), square()))

    assert np.nanmin(found.per_px2) == pytest.approx(LATTICE_PER_PX2)
    assert found.metrics["peak_density"] == pytest.approx(LATTICE_PER_PX2)


def test_peak_and_centroid_agree_with_the_definition_at_every_pixel():
    cells = tessellate(fovea(centre=(110, 85)), square(200))
    pixels = np.mgrid[:200, :200].reshape(2, -1).T
    nearest = KDTree(cells.xy[cells.bound]).query(pixels, k=150)[1]
    density = 150 / cells.area_px2[cells.bound][nearest].sum(axis=1)
    above = density > 0.8 * density.max()
    centroid = np.average(pixels[above], axis=0, weights=density[above] - density.min())

    found = density_map(cells).metrics

    assert found["peak_density"] == pytest.approx(density.max())
    assert (found["centroid_x"], found["centroid_y"]) == pytest.approx(centroid, abs=0.1)
    assert centroid == pytest.approx((110, 85), abs=1.5)


def test_the_map_is_blank_in_an_ungradable_region_and_no_lower_beside_it():
    found = density_map(tessellate(hexagonal(), square().difference(shapely.box(100, 0, 160, 200))))
    column, row = (np.array([130, 100]) - found.origin_px) // found.step_px

    assert np.isnan(found.per_px2[row, column])
    assert np.nanmin(found.per_px2) == pytest.approx(LATTICE_PER_PX2, rel=1e-3)


def test_fewer_than_150_bound_cells_give_no_map():
    assert density_map(tessellate(hexagonal(side=110), square(110))) is None


def test_windows_of_one_size_follow_the_density_out_from_the_fovea():
    windows = [window_of_side(fovea(), square(), (x, 130), 50) for x in (170, 110, 30)]

    densities = [window.metrics["bound_density"] for window in windows]
    assert densities == sorted(densities, reverse=True)
    assert [window.metrics["window_area"] for window in windows] == [2500] * 3


@pytest.mark.parametrize("wanted", [10, 100])
def test_a_window_grows_until_it_holds_the_cells_asked_for(wanted):
    xy = hexagonal(jitter=0.1)
    window = window_of_cells(xy, square(), (150, 150), wanted)
    smaller = window_of_side(xy, square(), (150, 150), window.side_px - 5)

    assert smaller.metrics["bound_cells"] < wanted <= window.metrics["bound_cells"] <= wanted + 4


def test_there_is_no_window_off_the_image_or_where_the_cells_run_out():
    xy = hexagonal()

    assert window_of_side(xy, square(), (400, 150), 50) is None
    assert window_of_cells(xy, square(), (150, 150), 5000) is None
    assert window_of_cells(xy[:0], square(), (150, 150), 10) is None
