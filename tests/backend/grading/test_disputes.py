"""Settling any two gradings, in any way, counts only what somebody graded, and each cell once."""

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from backend.grading.disputes import SIDES, About, difference_of
from backend.grading.settling import settled_grading
from ml.errors import InputError
from ml.points import Kind, Points
from ml.regions import Cause, Region
from ml.scoring import Grading

SHAPE = (100, 120)
CONES = np.array([(x, y) for y in range(8, 100, 14) for x in range(8, 120, 14)], float)
RODS = CONES[CONES[:, 0] < 110] + 6
KINDS = [(Kind.CONE,), (Kind.CONE,), (Kind.CONE, Kind.ROD), (Kind.ROD,)]


def outlines(rng, count, reach_px):
    """They may cross themselves, each other and the image's edge."""
    centres = rng.uniform(10, 100, (count, 1, 2))
    return tuple(
        tuple(map(tuple, each.tolist()))
        for each in centres + rng.uniform(-reach_px, reach_px, (count, 5, 2))
    )


def some_grading(rng):
    xy = np.concatenate([CONES, RODS])
    kind = np.repeat([Kind.CONE, Kind.ROD], [len(CONES), len(RODS)])
    kind = np.where(rng.random(len(xy)) < 0.03, 1 - kind, kind)
    points = Points.at(xy + rng.uniform(-0.5, 0.5, xy.shape), kind=kind)[rng.random(len(xy)) < 0.9]
    region = Region(outlines(rng, rng.integers(2), 90), outlines(rng, rng.integers(3), 35))
    causes = (Cause.VESSEL,) * len(region.ungradable)
    kinds = KINDS[rng.integers(len(KINDS))]
    return Grading(points, Region(region.graded, region.ungradable, causes), kinds)


def checked(grading):
    return grading.points[grading.is_graded(SHAPE)]


def cells(points):
    """Which cell each mark is on, and as what."""
    nearest = KDTree(np.concatenate([CONES, RODS])).query(points.xy)[1]
    return sorted(zip(nearest.tolist(), points.kind.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_decided_the_result_is_what_was_chosen(seed):
    rng, mixed = np.random.default_rng(seed), 0
    for _ in range(10):
        both = first, second = some_grading(rng), some_grading(rng)
        difference = difference_of(first, second, SHAPE)
        agreed = first.points[difference.agreed]
        assert first.is_graded(SHAPE, agreed).all()
        assert set(cells(agreed)) <= set(cells(checked(second)))

        for side, own in zip(SIDES, both, strict=True):
            sides = [side] * len(difference.disputes)
            settled = settled_grading(first, second, SHAPE, sides, same_ids=True)
            assert settled.kinds == own.kinds
            assert (settled.region.geometry(SHAPE) ^ own.region.geometry(SHAPE)).area < 1e-3
            # Two marks on one cell may lie on either side of an edge that both graders drew.
            edge = own.region.geometry(SHAPE).boundary
            for number, _ in set(cells(checked(settled))) ^ set(cells(checked(own))):
                assert edge.distance(shapely.Point(np.concatenate([CONES, RODS])[number])) < 1

        sides = rng.choice(SIDES, len(difference.disputes)).tolist()
        try:
            settled = settled_grading(first, second, SHAPE, sides, same_ids=True)
        except InputError:
            assert first.kinds != second.kinds
            continue
        mixed += 1
        area = settled.region.geometry(SHAPE)
        for dispute, side in zip(difference.disputes, sides, strict=True):
            if dispute.about == About.AREA:
                is_kept = SIDES.index(side) == dispute.graded_by
                assert (area & dispute.area).area == pytest.approx(
                    is_kept * dispute.area.area, abs=1e-2
                )
        for kind in settled.kinds:
            looked = [one.region.geometry(SHAPE) for one in both if kind in one.kinds]
            assert (area - shapely.union_all(looked)).area < 1e-2
        numbers = [number for number, _ in cells(checked(settled))]
        assert len(set(numbers)) == len(numbers)
        assert len(set(settled.points.ids)) == len(settled.points)
        assert set(settled.region.causes) <= {Cause.VESSEL}
    assert mixed >= 3


def test_a_rod_beside_a_cone_that_only_the_other_marked_is_not_the_same_cell():
    first = Grading(Points.at(CONES), Region(), (Kind.CONE,))
    kind = np.repeat([Kind.CONE, Kind.ROD], [len(CONES) - 1, len(RODS)])
    second = Grading(Points.at([*CONES[1:], *RODS], kind=kind), Region(), (Kind.CONE, Kind.ROD))
    settled = settled_grading(first, second, SHAPE, ["second", "first"], same_ids=False)
    assert [len(checked(settled).of_kind(kind)) for kind in (Kind.CONE, Kind.ROD)] == [
        len(CONES),
        len(RODS),
    ]
