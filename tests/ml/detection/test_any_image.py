"""What holds with no training, for the starter models and the classical detector alike."""

import cv2
import numpy as np
import pytest

from benchmarks import variants
from ml.detection import classical
from ml.detection.aa_unet import inference, spacing
from ml.detection.classical import ClassicalDetector
from ml.detection.starters import starter
from ml.samples import Modality
from tests.ml.detection.mosaics import mosaic, score

NOISE = np.random.default_rng(0).random((200, 200))


@pytest.fixture(params=[Modality.CONFOCAL, Modality.SPLIT])
def modality(request):
    return request.param


@pytest.fixture(params=["starter", "classical"])
def detector(request, modality):
    return starter(modality) if request.param == "starter" else ClassicalDetector()


@pytest.mark.parametrize("spacing_px", [5, 11, 30])
def test_cones_are_found_at_any_spacing(detector, modality, spacing_px):
    found = score(detector, mosaic(spacing_px, 14 * spacing_px, modality))

    assert found.f1 > 0.97
    assert found.mean_distance_px < 0.12 * spacing_px


def test_gain_and_offset_change_nothing(detector, modality):
    image = mosaic(modality=modality)

    plain, deep = (detector.detect(one.channels) for one in (image, variants.sixteen_bit(image)))

    assert len(plain.points) == len(deep.points) > 100
    assert np.abs(plain.points.xy - deep.points.xy).mean() < 0.05


@pytest.mark.parametrize("fill", [0, 128, np.nan])
def test_nothing_is_found_in_padding_and_the_cones_beside_it_are(detector, modality, fill):
    image = mosaic(10, 200, modality)
    y, x = np.indices(image.shape)
    padded = np.where(np.hypot(x - 100, y - 100) < 70, image.channels[modality], fill)

    found = np.hypot(*(detector.detect({modality: padded}).points.xy - 100).T)

    assert found.max() < 71
    assert np.sum(found < 63) == pytest.approx(
        np.sum(np.hypot(*(image.points.xy - 100).T) < 63), abs=4
    )


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((80, 80), np.uint8),
        np.full((80, 80), 40_000, np.uint16),
        np.full((80, 80), np.nan),
        NOISE,
        np.random.default_rng(1).poisson(3, (200, 200)),
        NOISE[:1],
        NOISE[:3, :3],
        NOISE[:1, :1],
    ],
)
def test_nothing_is_found_in_a_blank_a_noisy_or_a_tiny_image(detector, modality, pixels):
    assert len(detector.detect({modality: pixels}).points) == 0


def test_no_cone_is_lost_or_doubled_at_a_seam(detector, modality, monkeypatch):
    for module in (inference, spacing, classical):
        monkeypatch.setattr(module, "TILE_PX", 80)

    assert score(detector, mosaic(9, 240, modality)).errors == 0


@pytest.mark.parametrize("make", [ClassicalDetector, lambda: starter(Modality.SPLIT)])
def test_split_detection_may_have_either_polarity(make):
    image = variants.inverted(mosaic(12, 150, Modality.SPLIT))

    assert score(make(), image).f1 > 0.97


@pytest.mark.parametrize("make", [ClassicalDetector, lambda: starter(Modality.SPLIT)])
def test_split_detection_may_run_up_and_down(make):
    image = variants.transposed(mosaic(12, 150, Modality.SPLIT))

    assert score(make(), image).f1 > 0.97


@pytest.mark.parametrize("sigma_px", [0.7, 1.5, 4])
def test_a_starter_finds_next_to_nothing_in_smoothed_noise(modality, sigma_px):
    pixels = cv2.GaussianBlur(NOISE, (0, 0), sigma_px)

    assert len(starter(modality).detect({modality: pixels}).points) <= 2  # a mosaic has 600
