import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.detection.peaks import find_peaks
from ml.detection.tiling import distinct, tiles
from ml.points import Kind, Points

SIDES = st.integers(1, 700)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.tuples(SIDES, SIDES), st.integers(64, 300), st.sampled_from([1, 8, 16]))
def test_tiles_cover_every_pixel_and_hold_every_point_exactly_once(shape, side_px, multiple):
    cover = np.zeros(shape, int)
    xy = np.random.default_rng(0).integers(0, 2 * np.array(shape[::-1]), (500, 2)) / 2 - 0.5
    parts = list(tiles(shape, side_px, multiple_of=multiple))

    for tile in parts:
        cover[tile.window(0, shape)] += 1

    assert (cover == 1).all()
    assert (sum(tile.holds(xy) for tile in parts) == 1).all()
    assert all(tile.top % multiple == tile.left % multiple == 0 for tile in parts)


def test_of_a_cone_reported_twice_the_surer_stays_and_so_does_a_rod_beside_it():
    left = Points.at([(10, 10), (30, 10)], score=[0.6, 0.9])
    right = Points.at([(11, 10), (10, 11)], score=[0.8, 0.5], kind=[Kind.CONE, Kind.ROD])

    joined = distinct([(left, 3), (right, 3)])

    assert joined.xy.tolist() == [[30, 10], [11, 10], [10, 11]]
    assert joined.ids.tolist() == [1, 2, 3]


def test_a_coarse_part_does_not_swallow_the_small_cones_of_its_neighbour():
    coarse, fine = Points.at([(0, 0)], score=0.9), Points.at([(5, 0), (9, 0)], score=0.5)

    assert len(distinct([(coarse, 12), (fine, 2)])) == 3


def test_a_peak_is_placed_to_a_fraction_of_a_pixel():
    y, x = np.indices((20, 30), np.float32)

    xy, _ = find_peaks(np.exp(-((x - 17.3) ** 2 + (y - 6.8) ** 2) / 8), 0.1)

    assert np.abs(xy - [(17.3, 6.8)]).max() < 0.03


@pytest.mark.parametrize("seed", range(20))
def test_a_cell_that_four_tiles_report_is_kept_once(seed):
    random = np.random.default_rng(seed)
    parts = [(Points.at(random.normal(80, 0.01, (1, 2)), score=0.9), 4.0) for _ in range(4)]

    assert len(distinct(parts)) == 1
