"""A model says what it cannot see, and never hides lost cones that way."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from benchmarks import whole_images
from benchmarks.whole_images import share_left_out, tile
from ml.detection.starters import starter, starter_path
from ml.detection.train import train
from ml.images.read import read_image
from ml.regions import Cause, Region
from ml.samples import Modality
from tests.ml.detection.mosaics import mosaic, real
from tests.requirements import real_data

CONFOCAL = Modality.CONFOCAL


def test_a_real_vessel_is_outlined_and_its_core_holds_under_a_tenth_of_the_marks():
    real_data("tiles")

    found = starter(CONFOCAL).detect(tile("0070"))

    shape = tile("0070")[CONFOCAL].shape
    assert Cause.VESSEL in found.region.causes
    assert found.region.contains(found.points.xy, shape).all()
    assert share_left_out(found, shape) < 0.3
    assert whole_images.marks_in_vessels(starter(CONFOCAL), "0070") < 0.1
    assert whole_images.marks_in_vessels(whole_images.combined(), "0070") < 0.1


def test_smeared_retina_is_left_out_and_the_sharp_part_is_not():
    pixels = real(CONFOCAL, "training")[0].channels[CONFOCAL].copy()
    pixels[:, 80:] = cv2.blur(pixels, (15, 1))[:, 80:]

    graded = starter(CONFOCAL).detect({CONFOCAL: pixels}).region.mask(pixels.shape)

    assert graded[:, :65].all()
    assert graded[:, 95:].mean() < 0.1


def test_the_unresolved_centre_of_a_real_fovea_is_left_out():
    pixels = read_image(next(real_data("sixteen-bit").glob("*063063*")))

    found = starter(CONFOCAL).detect({CONFOCAL: pixels})

    assert not found.region.contains(np.array([[440.0, 500.0]]), pixels.shape).any()


@pytest.mark.parametrize("degrees", [1, 2, 4])
def test_a_sharp_patch_with_no_cones_is_measured_and_shows_its_loss(degrees):
    left_out, false_marks = whole_images.in_lesion(whole_images.combined(), degrees, seed=7)

    assert left_out < 0.05
    assert false_marks < 0.25


def test_a_real_patch_that_is_dark_in_confocal_is_measured():
    real_data("tiles")
    pair = tile("0069")
    light = cv2.GaussianBlur(pair[CONFOCAL].astype(np.float32), (0, 0), 12)[60:-60, 60:-60]
    y, x = np.add(np.unravel_index(light.argmin(), light.shape), 60)
    patch = shapely.Point(x, y).buffer(20)

    for detector in (starter(CONFOCAL), whole_images.combined()):
        assert detector.detect(pair).region.geometry(pair[CONFOCAL].shape).contains(patch)


def test_what_graders_draw_teaches_the_next_model():
    def striped(seed):
        """Interference over one part, in which the cones can still be found."""
        image, left = mosaic(side_px=200, seed=seed), 20 + 30 * (seed % 4)
        pixels = image.channels[CONFOCAL].astype(np.float32)
        pixels[:, left : left + 70] += 14 * np.cos(np.pi * np.arange(200))[:, None]
        outline = ((left, -1), (left + 70, -1), (left + 70, 201), (left, 201))
        region = Region(ungradable=(outline,), causes=(Cause.BORDER,))
        return replace(image, channels={CONFOCAL: pixels}, region=region)

    unseen = striped(9)
    drawn = ~unseen.region.mask(unseen.shape)

    model = train([striped(seed) for seed in range(4)], parent=starter_path(CONFOCAL), steps=75)

    before, after = (
        ~one.detect(unseen.channels).region.mask(unseen.shape) for one in (starter(CONFOCAL), model)
    )
    assert before[drawn].mean() < 0.2
    assert after[drawn].mean() > 0.8
    assert after[~drawn].mean() < 0.1
