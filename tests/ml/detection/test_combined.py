"""Given both channels, each place is read in the one that shows its cones."""

import cv2
import numpy as np
import pytest

from benchmarks.whole_images import combined, tile
from ml.detection.starters import starter
from ml.points import Kind
from ml.samples import CONE_CHANNELS, Modality
from ml.scoring import score_image
from ml.simulator import simulate
from tests.requirements import real_data

CONFOCAL, SPLIT = Modality.CONFOCAL, Modality.SPLIT


def f1(image, channels):
    return score_image(image.points, combined().detect(channels).points, image.shape).f1


@pytest.mark.parametrize("number", ["0069", "0072"])
def test_where_real_confocal_is_sharp_the_count_is_confocals(number):
    real_data("tiles")
    pair = tile(number)

    alone, both = starter(CONFOCAL).detect(pair), combined().detect(pair)

    there = alone.region.contains(both.points.xy, pair[CONFOCAL].shape).sum()
    assert there == pytest.approx(len(alone.points), rel=0.03)


@pytest.mark.parametrize(
    ("degrees", "achromatopsia"), [(0.5, False), (3, False), (8, False), (5, True)]
)
def test_it_does_about_as_well_as_the_better_channel_from_the_fovea_to_the_rods(
    degrees, achromatopsia
):
    image = simulate(eccentricity_deg=degrees, size_px=260, seed=13, achromatopsia=achromatopsia)

    both, *alone = (
        one.detect(image.channels) for one in (combined(), *map(starter, CONE_CHANNELS))
    )

    ours, *theirs = (
        score_image(image.points, one.points, image.shape, region=both.region).f1
        for one in (both, *alone)
    )
    assert ours > max(theirs) - 0.02 > 0.85
    assert both.region.mask(image.shape).mean() > 0.7


def test_where_confocal_is_smeared_split_detection_takes_over():
    image = simulate(eccentricity_deg=3, size_px=300, seed=4, vessels=False)
    smeared = image.channels[CONFOCAL].copy()
    smeared[:, 150:] = cv2.blur(smeared, (31, 15))[:, 150:]

    assert f1(image, {**image.channels, CONFOCAL: smeared}) > 0.96


def test_cones_that_one_clear_channel_lacks_are_disputed():
    image = simulate(eccentricity_deg=2.5, size_px=260, seed=5, vessels=False)
    cones = image.points.of_kind(Kind.CONE).xy
    x, y = cones[np.linalg.norm(cones - 130, axis=1).argmin()]
    rows, columns = np.indices(image.shape)
    confocal = image.channels[CONFOCAL] * (
        1 - np.exp(-((np.hypot(columns - x, rows - y) / 20) ** 6))
    )

    disputed = combined().detect({**image.channels, CONFOCAL: confocal}).disputed

    assert np.linalg.norm(disputed.xy - (x, y), axis=1).min() < 20
    assert len(disputed) < 0.1 * len(cones)
