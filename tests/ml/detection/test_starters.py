"""The shipped models on real images of subjects that they have never seen."""

from functools import cache

import numpy as np
import pytest

from benchmarks import doubt, variants
from benchmarks.detection import scores
from benchmarks.whole_images import among_rods, counting, counts_at, share_left_out
from ml.detection.card import pixel_checksum
from ml.detection.starters import starter, starter_for, starter_path
from ml.folders import load_labelled
from ml.images.read import read_image
from ml.samples import CONE_CHANNELS, Modality
from ml.scoring import score_image, summarise
from tests.ml.detection.mosaics import real
from tests.requirements import real_data


@cache
def detections(modality):
    return [starter(modality).detect(image.channels) for image in real(modality)]


def summary(modality, which=slice(None)):
    pairs = zip(real(modality)[which], detections(modality)[which], strict=True)
    return summarise(score_image(one.points, found.points, one.shape) for one, found in pairs)


def test_the_confocal_starter_reaches_the_required_dice_and_distance():
    assert summary(Modality.CONFOCAL).f1 >= 0.9942
    assert summary(Modality.CONFOCAL).mean_distance_px <= 0.35


def test_the_confocal_starter_counts_cones_and_not_rods_on_every_day():
    """It learned from this subject. The benchmark has a model that did not."""
    real_data("rods-among-cones")

    dice, count, variation = counting(starter(Modality.CONFOCAL), among_rods())

    assert dice >= 0.975
    assert abs(count) <= 0.03
    assert variation <= 0.025


@pytest.mark.parametrize("degrees", [4, 8])
def test_many_rods_do_not_set_the_scale_at_which_cones_are_looked_for(degrees):
    assert counts_at(degrees, range(900, 903)) == pytest.approx([1, 1, 1], abs=0.06)


@pytest.mark.parametrize("modality", CONE_CHANNELS)
def test_under_a_hundredth_of_tidy_images_is_called_ungradable(modality):
    pairs = zip(real(modality), detections(modality), strict=True)

    assert np.mean([share_left_out(found, one.shape) for one, found in pairs]) < 0.01


def test_the_split_starter_reaches_the_required_dice():
    assert summary(Modality.SPLIT).f1 >= 0.979


def walks(modality):
    pairs = zip(real(modality), detections(modality), strict=True)
    return [doubt.Walk(*one, starter(modality).card) for one in pairs]


def test_up_to_its_stop_the_doubt_walk_shows_most_confocal_errors_in_few_places():
    each = walks(Modality.CONFOCAL)

    assert doubt.share_asked(each) <= 0.05
    assert doubt.share_shown(each) >= 0.6


def test_the_doubt_walks_first_places_show_the_required_share_of_split_detections_errors():
    assert doubt.share_shown(walks(Modality.SPLIT), within=0.1) >= 0.4


@pytest.mark.parametrize(
    ("modality", "change"),
    [
        (Modality.CONFOCAL, variants.logarithmic),
        (Modality.SPLIT, variants.inverted),
        (Modality.SPLIT, variants.transposed),
    ],
)
def test_another_tone_curve_polarity_or_direction_costs_under_a_hundredth(modality, change):
    some = np.s_[:: len(real(modality)) // 20]

    changed = summarise(scores(starter(modality), [change(one) for one in real(modality)[some]]))

    assert changed.f1 >= summary(modality, some).f1 - 0.01


@pytest.mark.parametrize("zoom", [0.6, 2.5])
@pytest.mark.parametrize("modality", CONE_CHANNELS)
def test_another_scale_costs_under_a_hundredth(modality, zoom):
    some = np.s_[:: len(real(modality)) // 20]

    changed = summarise(variants.scores_carried_back(starter(modality), real(modality)[some], zoom))

    assert changed.f1 >= summary(modality, some).f1 - 0.01


def test_a_montage_whose_spacing_triples_costs_under_a_hundredth():
    some = np.s_[:312:26]

    fan = summarise(variants.ramp_scores(starter(Modality.CONFOCAL), real(Modality.CONFOCAL)[some]))

    assert fan.images == 12
    assert fan.f1 >= summary(Modality.CONFOCAL, some).f1 - 0.01


def test_foveal_cones_of_another_instrument_are_found():
    fovea = load_labelled(real_data("conemapper"), real_data("conemapper"))

    assert scores(starter(Modality.CONFOCAL), fovea)[0].f1 >= 0.965


def test_a_real_padded_fovea_has_cones_everywhere_but_in_its_padding():
    pixels = read_image(min(real_data("padded-fovea").glob("*.tif")))

    x, y = starter(Modality.CONFOCAL).detect({Modality.CONFOCAL: pixels}).points.xy.T

    assert pixels[np.rint(y).astype(int), np.rint(x).astype(int)].min() > 0
    assert len(x) > np.count_nonzero(pixels) / 100


@pytest.mark.parametrize("modality", CONE_CHANNELS)
def test_a_starter_is_small_gives_credit_and_learned_from_no_validation_image(modality):
    card = starter(modality).card
    training, validation = (
        {pixel_checksum(one.channels[modality]) for one in real(modality, part)}
        for part in ("training", "validation")
    )

    assert starter_path(modality).stat().st_size < 5_000_000
    assert "Cunefare" in card.credit
    assert "model-labelled" in card.credit
    assert training <= {*card.pixel_checksums}
    assert not validation & {*card.pixel_checksums}
    assert not any(card.learned_subject(one.subject) for one in real(modality))
    assert not card.learned_subject("20092L")
    assert not card.simulated


def test_a_pair_starts_from_split_detection_and_dark_field_from_nothing():
    assert starter_for(Modality) == starter_path(Modality.SPLIT)
    assert starter_for([Modality.DARK_FIELD]) is None
