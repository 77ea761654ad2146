"""Each quick way gives what the plain way does."""

import tracemalloc

import numpy as np
import pytest
import shapely
from scipy.cluster.vq import kmeans2
from scipy.spatial import KDTree

from ml.detection.intensity import blurred, roughly_blurred
from ml.errors import InputError
from ml.formats.read import read_marks
from ml.limits import POINTS_PER_IMAGE
from ml.metrics.density import NEAREST_CELLS, density_map
from ml.metrics.tessellation import tessellate
from ml.reflectivity import grouped

SEEDS = pytest.mark.parametrize("seed", range(4))


@SEEDS
def test_a_density_map_has_each_nodes_nearest_cells_even_where_they_tie(seed):
    rng = np.random.default_rng(seed)
    # Dense in one corner, on whole pixels, and with a hole.
    xy = (400 * rng.random((1500, 2)) ** 1.7).round()
    cells = tessellate(xy, shapely.box(0, 0, 400, 400) - shapely.Point(200, 200).buffer(60))
    found = density_map(cells)
    known = np.isfinite(found.per_px2)
    nodes = np.argwhere(known)[:, ::-1] * found.step_px + found.origin_px
    _, nearest = KDTree(cells.xy[cells.bound]).query(nodes, k=NEAREST_CELLS)
    expected = NEAREST_CELLS / cells.area_px2[cells.bound][nearest].sum(axis=1)
    assert found.per_px2[known] == pytest.approx(expected, rel=1e-12)


def test_a_fovea_among_wide_cells_is_mapped_in_little_memory():
    rng = np.random.default_rng(0)
    xy = np.vstack([rng.uniform(0, 4000, (12_000, 2)), rng.normal(2000, 100, (6000, 2))])
    cells = tessellate(xy, shapely.box(0, 0, 4000, 4000))
    tracemalloc.start()
    found = density_map(cells)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.metrics["peak_density"] == pytest.approx(6000 / (2 * np.pi * 100**2), rel=0.25)
    assert peak_bytes < 100e6


def test_among_many_cells_none_that_a_thin_vessel_crosses_is_bound():
    xy = np.random.default_rng(0).uniform(0, 600, (6000, 2))
    window = shapely.box(0, 0, 600, 600) - shapely.LineString([(0, 90), (600, 500)]).buffer(0.2)
    cells = tessellate(xy, window)
    outlines = shapely.voronoi_polygons(shapely.multipoints(cells.xy), ordered=True)
    assert np.array_equal(
        cells.bound, shapely.contains_properly(window, shapely.get_parts(outlines))
    )


@SEEDS
def test_cells_have_the_areas_that_geos_gives_even_where_many_lie_on_one_circle(seed):
    rng = np.random.default_rng(seed)
    lattice = 7.0 * np.argwhere(rng.random((90, 90)) < (0.6, 0.9, 1, 1)[seed])
    window = shapely.box(0, 0, 630, 630)
    cells = tessellate(lattice + rng.normal(0, 0.4, lattice.shape).round() * (seed == 3), window)
    outlines = shapely.voronoi_polygons(shapely.multipoints(cells.xy), ordered=True)
    assert cells.bound.mean() > 0.9
    expected = shapely.area(shapely.get_parts(outlines))
    assert cells.area_px2[cells.bound] == pytest.approx(expected[cells.bound])


@pytest.mark.parametrize("sigma_px", [4, 5, 10, 20])
def test_a_rough_blur_is_the_true_one_away_from_the_edge(sigma_px):
    values = blurred(np.random.default_rng(0).normal(size=(301, 277)).astype(np.float32), 2)
    true, rough = (blur(values, sigma_px)[60:-60, 60:-60] for blur in (blurred, roughly_blurred))
    assert np.abs(rough - true).mean() < 0.05 * true.std()


@SEEDS
def test_cones_are_grouped_as_scipys_k_means_groups_them(seed):
    brightness = np.sort(np.random.default_rng(seed).lognormal(4, 0.5, 150).round())
    rng = np.random.default_rng(0)
    fits = [kmeans2(brightness, 3, iter=40, minit="++", rng=rng) for _ in range(10)]
    means, nearest = min(fits, key=lambda fit: np.square(brightness - fit[0][fit[1]]).sum())
    assert np.array_equal(grouped(brightness).group_of, means.argsort().argsort()[nearest])


@SEEDS
def test_a_plain_list_reads_or_fails_as_it_would_below_a_comment(seed, tmp_path):
    def read(text):
        (path := tmp_path / "a.csv").write_bytes(text.encode())
        try:
            return read_marks(path)[0].points.xy.tolist()
        except InputError:
            return None

    rng = np.random.default_rng(seed)
    lines = ["1,2", "10.5,.5", "3.,1.234", "1.234,5", "", "7", "1,2,", "1,2,3,4", "1.2.3,4", ",4"]
    for _ in range(40):
        chosen = rng.choice(lines, 4, p=[0.19] * 4 + [0.04] * 6)
        text = str(rng.choice(["\n", "\r\n", "\r"])).join(["4,8", *chosen, ""])
        assert read(text) == read(f"# marked by hand\n{text}"), text


def test_one_point_over_the_limit_is_refused_before_the_rest_are_read(tmp_path):
    (path := tmp_path / "a.csv").write_text("Visit 2\nx,y\n" + "1.5,2\n" * (POINTS_PER_IMAGE + 1))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="more than the limit of 2,000,000 points"):
            read_marks(path)
        assert tracemalloc.get_traced_memory()[1] < 5 * path.stat().st_size
    finally:
        tracemalloc.stop()
