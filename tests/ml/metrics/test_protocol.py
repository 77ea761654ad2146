from dataclasses import replace

import numpy as np
import pytest
import shapely

from ml.errors import InputError
from ml.metrics.protocol import (
    Ground,
    Place,
    WindowRules,
    place_by_hand,
    place_window,
    places_at,
    why_no_room,
)
from ml.metrics.tessellation import tessellate
from ml.regions import Cause, Region, outlines_of
from ml.windows import RetinalFrame
from tests.ml.metrics.lattices import hexagonal

SIDE = WindowRules(side_um=30, bound_cells=None, max_shift_um=40)
CELLS = WindowRules(side_um=None, bound_cells=50, max_shift_um=40)
# At 200 px a degree, this is the pixel (199.5, 199.5) of a `ground`.
PLACE = Place("temporal", 1).offset


def ground(*, blocked=None, cause=Cause.VESSEL, **fields):
    """A left eye's tile of 400 px at 0.5 µm, with the fovea in the middle of its left edge."""
    outlines = tuple(outlines_of(blocked)) if blocked else ()
    region = Region(ungradable=outlines, causes=(cause,) * len(outlines))
    xy = hexagonal(8, 400)
    frame = RetinalFrame((-0.5, 199.5), 200, 0)
    return Ground((400, 400), frame, 0.5, region, xy[region.contains(xy, (400, 400))], **fields)


def test_a_protocol_has_one_place_at_the_fovea_and_one_on_each_meridian_elsewhere():
    places = places_at([1, 0, 1], ["nasal", "temporal"])
    assert places == [Place("centre", 0), Place("temporal", 1), Place("nasal", 1)]


@pytest.mark.parametrize(("direction", "temporal_x"), [(0, 300), (180, -100)])
def test_superior_is_up_in_either_eye(direction, temporal_x):
    frame = RetinalFrame((100, 100), 200, direction)
    assert frame.to_pixels([(1, 0), (0, 1)]) == pytest.approx(
        np.array([(temporal_x, 100), (100, -100)])
    )
    assert frame.to_degrees((temporal_x, 200)) == pytest.approx([1, -0.5])


def test_a_window_stays_in_place_on_the_best_tile_that_is_gradable_there():
    blurred = ground(blocked=shapely.box(150, 150, 250, 250))
    cramped = replace(ground(), shape=(400, 235))
    spot = place_window([blurred, cramped, ground(), ground()], PLACE, SIDE)
    assert (spot.ground, spot.cut.centre_px, spot.cut.side) == (2, (199.5, 199.5), 60)


def test_a_window_moves_off_a_vessel_and_keeps_its_eccentricity_if_it_can():
    spot = place_window([ground(blocked=shapely.box(190, 190, 210, 210))], PLACE, SIDE)
    x, y = spot.cut.centre_px
    assert abs(x - 199.5) <= 5
    assert 40 <= abs(y - 199.5) <= 45


@pytest.mark.parametrize("rules", [SIDE, CELLS])
@pytest.mark.parametrize("seed", range(6))
def test_a_window_is_wholly_gradable_within_reach_and_of_the_size_asked_for(rules, seed):
    rng = np.random.default_rng(seed)
    ends = 200 + rng.normal(0, 10, 2) + np.outer([-1, 1], rng.normal(0, 300, 2))
    tile = ground(blocked=shapely.LineString(ends).buffer(6), taken=shapely.box(0, 0, 170, 170))
    cut = place_window([tile], PLACE, rules).cut
    assert tile.gradable.covers(cut.square)
    assert (cut.square & tile.taken).area == 0
    assert 0 < 0.5 * np.hypot(*np.subtract(cut.centre_px, 199.5)) <= 40
    if rules.bound_cells:
        assert 50 <= tessellate(tile.cells_xy, cut.square).bound.sum() <= 68


@pytest.mark.parametrize("rules", [SIDE, CELLS])
def test_a_place_without_room_has_its_cause(rules):
    wide = shapely.box(60, 60, 340, 340)
    causes = {
        "no tile lies there": (ground(), Place("nasal", 1).offset),
        "no tile holds all of it": (ground(), Place("temporal", 2.35).offset),
        "ungradable: blur or smear": (ground(blocked=wide, cause=Cause.BLUR), PLACE),
        "another window is in the way": (ground(taken=wide), PLACE),
    }
    if rules.bound_cells:
        causes["too few cells were found there"] = (
            replace(ground(), cells_xy=np.zeros((0, 2))),
            PLACE,
        )
    for cause, (tile, place) in causes.items():
        assert place_window([tile], place, rules) is None
        assert why_no_room([tile], place, rules) == cause


@pytest.mark.parametrize("rules", [SIDE, CELLS])
def test_a_window_that_is_put_down_by_hand_stays_there_but_never_on_another(rules):
    vessel = shapely.box(195, 0, 205, 400)
    spot = place_by_hand([ground(blocked=vessel)], PLACE, rules)
    assert spot.cut.centre_px == pytest.approx((199.5, 199.5), abs=0.5)
    with pytest.raises(InputError, match="another window"):
        place_by_hand([ground(blocked=vessel, taken=vessel)], PLACE, rules)
