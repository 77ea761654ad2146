import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.points import Kind, Points
from ml.regions import Region
from ml.samples import LabelledImage, Modality
from ml.scoring import Score, counts, f1_interval, match, score_image, score_kinds, summarise

SHAPE = (100, 120)
ROW = [(x, 50) for x in range(20, 101, 10)]  # 10 px apart, so the tolerance is 7.5 px


def scored(truth, found, **options):
    score = score_image(Points.at(truth), Points.at(found), SHAPE, **options)
    return score.true_positives, score.false_positives, score.false_negatives


@pytest.mark.parametrize(("offset_px", "expected"), [(7.5, (1, 0, 8)), (7.6, (0, 1, 9))])
def test_a_match_is_within_three_quarters_of_the_spacing(offset_px, expected):
    assert scored(ROW, [(20, 50 + offset_px)]) == expected


@pytest.mark.parametrize(("kind", "limit_px"), [(Kind.CONE, 16), (Kind.ROD, 5)])
@pytest.mark.parametrize("truth", [[(20, 50)], [(20, 50), (100, 50)]])
def test_the_tolerance_is_capped_for_each_kind(kind, limit_px, truth):
    def hits(offset_px):
        found = Points.at([(20, 50 + offset_px)], kind=kind)
        return score_image(Points.at(truth, kind=kind), found, SHAPE, kind=kind).true_positives

    assert (hits(limit_px), hits(limit_px + 0.1)) == (1, 0)


def test_the_nearest_of_two_claimants_wins_and_indices_are_those_given():
    truth = Points.at([(70, 70), *ROW[:3]], kind=[Kind.ROD, Kind.CONE, Kind.CONE, Kind.CONE])
    found = Points.at([(40, 50), (26, 50), (90, 20)], kind=[Kind.ROD, Kind.CONE, Kind.CONE])

    matching = match(truth, found, SHAPE)

    assert matching.hits.tolist() == [[2, 1]]
    assert (matching.misses.tolist(), matching.false.tolist()) == ([1, 3], [2])
    assert matching.score == Score(1, 1, 2, mean_distance_px=4)


def test_the_border_is_seven_pixels_on_every_side():
    on = [(6.5, 50), (112.5, 50), (50, 6.5), (50, 92.5)]
    inside = [(6.6, 50), (112.4, 50), (50, 6.6), (50, 92.4)]

    assert scored([], on) == (0, 0, 0)
    assert scored([], inside) == (0, 4, 0)


def test_a_pair_astride_the_border_is_nobodys_error():
    assert scored([(8, 50)], [(6, 50)]) == scored([(6, 50)], [(8, 50)]) == (0, 0, 0)


def test_only_the_graded_region_counts():
    region = Region(
        graded=(((0, 0), (65, 0), (65, 99), (0, 99)),),
        ungradable=(((25, 45), (35, 45), (35, 55), (25, 55)),),
    )

    assert scored(ROW, [(20, 50), (90, 20), (40, 20)], region=region) == (1, 1, 3)


def test_rods_are_not_false_where_only_cones_were_graded():
    image = LabelledImage("a", "s", {Modality.CONFOCAL: np.zeros(SHAPE)}, Points.at(ROW))
    found = Points.joined([image.points, Points.at([(50, 20)], kind=Kind.ROD)])

    assert score_kinds(image, found) == {Kind.CONE: Score(9, 0, 0, 0)}


def test_rates_are_means_over_images_and_an_empty_image_has_none():
    summary = summarise([Score(9, 1, 0, 1.0), Score(1, 0, 1, 3.0), Score(0, 0, 0)])

    assert summary.f1 == pytest.approx((18 / 19 + 2 / 3) / 2)
    assert (summary.precision, summary.recall) == pytest.approx((0.95, 0.75))
    assert summary.mean_distance_px == pytest.approx(1.2)
    assert (summary.images, summary.true_positives) == (3, 10)
    assert summarise([]).f1 is None


def test_finding_nothing_scores_zero():
    assert score_image(Points.at(ROW), Points.empty(), SHAPE).f1 == 0


def test_more_images_of_the_same_subjects_do_not_narrow_the_interval():
    scores, subjects = [Score(9, 1, 1), Score(8, 2, 2), Score(5, 5, 5)], ["a", "b", "c"]

    low, high = f1_interval(scores, subjects)

    assert 0.5 <= low < summarise(scores).f1 < high <= 0.9
    assert f1_interval(scores * 20, subjects * 20) == pytest.approx((low, high))
    assert f1_interval(scores, ["a"] * 3) is f1_interval([], []) is None


positions = st.lists(st.tuples(st.integers(0, 119), st.integers(0, 99)), max_size=30)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(positions, positions)
def test_no_point_is_counted_twice_and_none_in_the_border_at_all(truth, found):
    truth, found = Points.at(truth), Points.at(found)

    matching = match(truth, found, SHAPE)

    for points, paired, alone in (
        (truth, matching.hits[:, 0], matching.misses),
        (found, matching.hits[:, 1], matching.false),
    ):
        rows = [*paired, *alone]
        assert len(rows) == len(set(rows))
        assert counts(points.xy, SHAPE)[rows].all()
