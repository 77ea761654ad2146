"""Finding RPE cells in real en-face OCT images."""

import pytest

from benchmarks.starters.rpe import UNSEEN, load_rpe
from benchmarks.whole_images import counting
from ml.detection.card import pixel_checksum
from ml.detection.classical import ClassicalDetector
from ml.detection.starters import starter, starter_path
from ml.detection.train import train
from ml.metrics.image import measure_image
from ml.points import Kind
from ml.samples import Modality
from tests.requirements import real_data


@pytest.fixture(autouse=True)
def _real_images():
    real_data("rpe")


def regions(*, unseen):
    return [one for one in load_rpe("regions") if (one.subject in UNSEEN) == unseen]


def test_the_classical_detector_finds_them_in_subjects_that_it_was_not_fitted_to():
    dice, count, _ = counting(ClassicalDetector(), regions(unseen=True))

    assert dice > 0.85
    assert abs(count) < 0.1


def test_the_starter_finds_them_on_another_instrument_which_it_never_saw():
    model, others = starter(Modality.OCT), load_rpe("other-instrument")

    assert counting(model, others)[0] > 0.95
    assert (model.card.channels, model.card.kinds) == ((Modality.OCT,), (Kind.RPE,))
    assert "Soltanian-Zadeh" in model.card.credit
    assert starter_path(Modality.OCT).stat().st_size < 1_500_000
    unlearned = {pixel_checksum(one.channels[Modality.OCT]) for one in others + load_rpe("drusen")}
    assert not unlearned & {*model.card.pixel_checksums}


def test_a_cone_model_lends_its_layers_so_that_a_few_steps_find_dark_centres():
    model = train(regions(unseen=False)[::12], parent=starter_path(Modality.CONFOCAL), steps=20)

    assert (model.card.channels, model.card.kinds) == ((Modality.OCT,), (Kind.RPE,))
    assert counting(model, regions(unseen=True)[::4])[0] > 0.8


def test_their_ring_gives_their_spacing_and_they_have_no_peak():
    for image in load_rpe("fields")[::3]:
        mosaics = measure_image(image.channels, image.points, image.region, image.kinds)
        metrics = mosaics[Kind.RPE].metrics

        assert metrics["yellott_spacing"] == pytest.approx(metrics["intercell_distance"], rel=0.12)
        assert "peak_density" not in metrics
