import numpy as np
import pytest

from ml.points import Kind
from ml.reflectivity import dark_cones, grouped, measure_reflectivity
from ml.samples import Modality
from ml.simulator import simulate

GRID = np.mgrid[6:120:12, 6:120:12].reshape(2, -1).T.astype(float)


def discs(levels):
    image = np.zeros((120, 120), np.uint16)
    y, x = np.ogrid[:120, :120]
    for (cx, cy), level in zip(GRID, levels, strict=True):
        image[np.hypot(x - cx, y - cy) <= 3] = level
    return {Modality.CONFOCAL: image}


def test_groups_run_from_dark_to_bright_with_their_shares_and_raw_means():
    levels = np.random.default_rng(0).permutation([40_000] * 10 + [900] * 20 + [15_000] * 70)

    found = measure_reflectivity(discs(levels), GRID)

    assert found.brightness.tolist() == levels.tolist()
    assert [(group.name, group.share_percent, group.mean) for group in found.groups] == [
        ("dark", 20, 900),
        ("middle", 70, 15_000),
        ("bright", 10, 40_000),
    ]
    assert (found.non_reflecting_percent, found.reflecting_percent) == (20, 80)
    assert found.dark_cones is None


def test_the_groups_do_not_depend_on_the_order_of_the_cones():
    brightness = np.random.default_rng(1).lognormal(4, 0.5, 20_000)

    assert np.array_equal(grouped(brightness).group_of, grouped(brightness[::-1]).group_of[::-1])


def test_there_is_no_reflectivity_without_confocal_or_three_different_cones():
    varied = discs(range(100))

    assert measure_reflectivity({Modality.SPLIT: varied[Modality.CONFOCAL]}, GRID) is None
    assert measure_reflectivity(discs([7] * 100), GRID) is None
    assert measure_reflectivity(varied, GRID[:2]) is None
    assert measure_reflectivity(varied, GRID[:0]) is None


@pytest.mark.parametrize("eccentricity", [1, 3, 7])
def test_a_healthy_retina_has_a_dimmest_group_but_few_dark_cones(eccentricity):
    pair = simulate(eccentricity_deg=eccentricity, size_px=260)

    found = measure_reflectivity(pair.channels, pair.points.of_kind(Kind.CONE).xy)

    assert found.non_reflecting_percent > 20
    assert found.dark.mean() < (0.05 if eccentricity < 5 else 0.12)  # there, a tenth are dim


def test_in_achromatopsia_most_cones_are_dark_whatever_the_offset_or_polarity():
    pair = simulate(eccentricity_deg=5, achromatopsia=True, size_px=260)
    confocal, split = pair.channels.values()
    xy = pair.points.of_kind(Kind.CONE).xy

    dark = dark_cones(confocal, split, xy)

    assert dark.mean() > 0.8
    assert np.array_equal(dark, dark_cones(confocal.astype(np.uint16) + 30_000, 255 - split, xy))


def test_a_mark_that_split_detection_does_not_show_is_not_a_dark_cone():
    pair = simulate(eccentricity_deg=5, achromatopsia=True, size_px=260)
    confocal, split = pair.channels.values()
    xy = pair.points.of_kind(Kind.CONE).xy
    split[:80] = 128

    assert not dark_cones(confocal, split, xy)[xy[:, 1] < 65].any()
