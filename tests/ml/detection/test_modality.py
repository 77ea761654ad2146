import numpy as np
import pytest

from ml.detection.modality import Appearance, contradiction, modality_seen_in, recognise
from ml.images.read import read_image
from ml.samples import Modality
from ml.simulator import simulate
from tests.requirements import real_data

CONFOCAL, SPLIT = Appearance(Modality.CONFOCAL), Appearance(Modality.SPLIT)
VERTICAL = Appearance(Modality.SPLIT, is_vertical=True)


@pytest.mark.parametrize("eccentricity", [0.3, 2, 8])
def test_each_channel_is_told_whatever_its_direction_polarity_and_offset(eccentricity):
    confocal, split = simulate(eccentricity_deg=eccentricity, seed=3).channels.values()

    assert recognise(confocal) == recognise(confocal.T + 30_000.0) == CONFOCAL
    assert recognise(split) == recognise(255 - split) == SPLIT
    assert recognise(split.T) == recognise(np.rot90(split)) == VERTICAL


@pytest.mark.parametrize(
    ("folder", "pattern", "expected"),
    [
        ("tiles", "*confocal*.tif", CONFOCAL),
        ("tiles", "*split*.tif", SPLIT),
        ("sixteen-bit", "*.tif", CONFOCAL),
        ("nei-split", "*.tif", SPLIT),
        ("conemapper", "*.tif", CONFOCAL),
    ],
)
def test_whole_images_of_other_instruments_are_told(folder, pattern, expected):
    assert {recognise(read_image(path)) for path in real_data(folder).glob(pattern)} == {expected}


@pytest.mark.parametrize("shape", [(1, 1), (10, 400), (200, 200)])
def test_noise_and_blanks_are_neither(shape):
    assert recognise(np.random.default_rng(0).normal(size=shape)) is None
    assert recognise(np.zeros(shape, np.uint8)) is None


def test_only_a_clear_contradiction_gets_a_note():
    confocal, split = simulate(eccentricity_deg=3).channels.values()

    assert "look like split" in contradiction("a.tif", Modality.CONFOCAL, modality_seen_in(split))
    assert contradiction("a.tif", Modality.CONFOCAL, modality_seen_in(confocal)) is None
    assert contradiction("a.tif", Modality.DARK_FIELD, modality_seen_in(confocal)) is None
