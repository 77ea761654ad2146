"""However a crop is turned, stretched or mirrored, its targets must stay on its cones."""

import numpy as np
import pytest

from benchmarks import variants
from ml.detection.aa_unet.crops import Cropper
from ml.detection.aa_unet.training_images import TrainingImage
from ml.detection.card import read_card
from ml.detection.starters import starter_path
from ml.samples import Modality
from tests.ml.detection.mosaics import mosaic


def crops(image):
    (modality,) = image.channels
    cropper = Cropper([TrainingImage(image)], read_card(starter_path(modality)))
    return [cropper.for_unet(np.random.default_rng(seed)) for seed in range(20)]


@pytest.mark.parametrize("spacing_px", [5, 24])
def test_confocal_crops_are_brightest_at_their_marks(spacing_px):
    for crop in crops(mosaic(spacing_px, 15 * spacing_px)):
        distance = np.hypot(*crop.to_centre_px[0]) / crop.spacing_px[0]
        bell = np.exp(-0.5 * (distance / 0.25) ** 2)

        assert np.corrcoef(bell[crop.graded[0]], crop.pixels[crop.graded])[0, 1] > 0.8


@pytest.mark.parametrize("saved", [lambda image: image, variants.inverted])
def test_split_crops_are_dark_on_the_left_whatever_the_instrument(saved):
    for crop in crops(saved(mosaic(12, 180, Modality.SPLIT))):
        near = crop.graded[0] & (np.hypot(*crop.to_centre_px[0]) < 0.25 * crop.spacing_px[0])

        assert np.corrcoef(crop.to_centre_px[0, 0][near], crop.pixels[0][near])[0, 1] < -0.6


def test_an_unmarked_cone_beyond_the_graded_region_is_not_taught_as_background():
    image = variants.partly_graded(mosaic(8, 150), 0.05, np.random.default_rng(0))

    for crop in crops(image):
        distance = np.hypot(*crop.to_centre_px[0]) / crop.spacing_px[0]

        assert 0 < crop.graded.mean() < 0.6
        assert np.mean(distance[crop.graded[0]] > 0.8) < 0.03
