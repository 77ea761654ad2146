import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.detection.card import ModelCard
from ml.doubt.risk import WORTH_ASKING, doubts_in
from ml.doubt.suspects import Why
from ml.points import Kind, Points, Source
from ml.regions import Region
from ml.samples import Modality

SHAPE = (140, 160)
CARD = ModelCard(architecture="aa-unet", channels=[Modality.CONFOCAL], thresholds=[0.4])
LATTICE = np.array(
    [(5 + 10 * column + 5 * (row % 2), 5 + 8.66 * row) for row in range(15) for column in range(15)]
)
MIDDLE = 112


def doubtful_places(*arguments, **more):
    return doubts_in(*arguments, **more).places


def mosaic(xy=LATTICE, source=Source.MODEL):
    return Points.at(xy, source=source, score=0.95)


def at(place):
    return pytest.approx((place.x, place.y), abs=0.5)


def test_a_missing_cone_is_one_gap_at_its_place():
    (place,) = doubtful_places(mosaic(np.delete(LATTICE, MIDDLE, axis=0)), SHAPE)

    assert (place.why, place.index) == (Why.GAP, None)
    assert tuple(LATTICE[MIDDLE]) == at(place)


@pytest.mark.parametrize("offset_px", [0, 2])
def test_a_double_click_is_one_crowded_pair_that_names_the_later_point(offset_px):
    points = mosaic([*LATTICE, LATTICE[MIDDLE] + offset_px], Source.PERSON)

    first, *others = doubtful_places(points, SHAPE, card=CARD)

    assert (first.why, first.index) == (Why.CROWDED, len(LATTICE))
    assert MIDDLE not in [place.index for place in others]


def test_low_scores_come_lowest_first_unless_a_person_has_settled_them():
    points = mosaic()
    points.score[[20, 63, 100]] = 0.5, 0.42, 0.41
    points.source[100] = Source.PERSON

    places = doubtful_places(points, SHAPE, card=CARD)

    assert [(one.why, one.index) for one in places] == [(Why.LOW_SCORE, 63), (Why.LOW_SCORE, 20)]


def test_the_walk_of_a_sure_mosaic_is_empty_and_more_errors_are_expected_in_a_poorer_one():
    sure, poor = mosaic(), mosaic()
    poor.score[:] = 0.75

    few, more = (doubts_in(points, SHAPE, card=CARD) for points in (sure, poor))

    assert not few.places
    assert few.errors_elsewhere < 0.5 < more.errors_elsewhere + sum(one.risk for one in more.places)


def test_a_near_miss_stands_for_its_gap_until_a_point_is_put_there():
    ghost = Points.at([LATTICE[MIDDLE]], score=0.35)
    without = mosaic(np.delete(LATTICE, MIDDLE, axis=0), Source.PERSON)

    (place,) = doubtful_places(without, SHAPE, card=CARD, near_misses=ghost)

    assert place.why is Why.NEAR_MISS
    assert not doubtful_places(mosaic(source=Source.PERSON), SHAPE, card=CARD, near_misses=ghost)


def test_without_a_card_nothing_of_the_model_shows():
    points = mosaic(LATTICE + np.random.default_rng(0).normal(0, 1.5, LATTICE.shape))
    plain = doubtful_places(Points.at(points.xy), SHAPE)
    points.score[:] = np.linspace(0.4, 1, len(points))

    assert plain
    assert doubtful_places(points, SHAPE, near_misses=Points.at([(50, 50)], score=0.39)) == plain


def test_a_gap_in_an_ungradable_region_is_not_doubted():
    x, y = LATTICE[MIDDLE]
    shadow = Region(ungradable=(((x - 9, y - 9), (x + 9, y - 9), (x + 9, y + 9), (x - 9, y + 9)),))

    assert not doubtful_places(mosaic(np.delete(LATTICE, MIDDLE, axis=0)), SHAPE, region=shadow)


def test_a_cone_is_not_a_gap_among_rods():
    points = Points.at(LATTICE, kind=Kind.ROD)
    points.kind[MIDDLE] = Kind.CONE

    assert not doubtful_places(points, SHAPE)


spots = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), max_size=25)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(spots, spots)
def test_few_doubled_or_collinear_points_give_ordered_places_inside_the_image(xy, ghosts):
    points = mosaic(xy)
    points.xy[:] += 7
    near_misses = Points.at(np.add(ghosts, 7), score=0.3)

    places = doubtful_places(points, (18, 27), card=CARD, near_misses=near_misses)

    assert [one.risk for one in places] == sorted((one.risk for one in places), reverse=True)
    for place in places:
        assert 6.5 <= place.x <= 19.5
        assert 6.5 <= place.y <= 10.5
        assert place.risk >= WORTH_ASKING
        assert place.index is None or tuple(points.xy[place.index]) == (place.x, place.y)
