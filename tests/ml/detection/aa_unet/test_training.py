from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from benchmarks import variants
from ml.detection import checkpoints, devices
from ml.detection.aa_unet import model, network, schedules
from ml.detection.areas.network import AreaNetworks
from ml.detection.card import pixel_checksum, read_card
from ml.detection.model import cell_weights
from ml.detection.peaks import values_at
from ml.detection.starters import starter_path
from ml.detection.train import train
from ml.detection.weights import read_weights
from ml.errors import InputError
from ml.loop import evaluate
from ml.points import Kind, Points
from ml.replay import replayed
from ml.samples import Modality
from ml.scoring import score_image
from ml.simulator import simulate, simulate_cones
from tests.ml.detection.mosaics import mosaic, real, score

IMAGES = [mosaic(side_px=64, seed=seed) for seed in range(2)]
STARTER = starter_path(Modality.CONFOCAL)


@pytest.fixture
def saved(tmp_path):
    def content(detector):
        detector.save(tmp_path / "saved")
        return (tmp_path / "saved").read_bytes()

    return content


@pytest.mark.parametrize("modality", [Modality.CONFOCAL, Modality.SPLIT])
def test_it_learns_from_scratch_from_small_graded_regions(modality):
    random = np.random.default_rng(0)
    images = [
        variants.partly_graded(mosaic(10, modality=modality, seed=n), 0.15, random)
        for n in range(4)
    ]

    detector = train(images, steps=50)

    assert score(detector, mosaic(10, modality=modality, seed=9)).f1 > 0.95
    assert (detector.card.channels, detector.card.fine_tuned) == ((modality,), False)


def test_it_learns_rods_and_cones_from_pairs_of_which_some_were_graded_for_cones_alone():
    *pairs, unseen = (simulate(eccentricity_deg=5, size_px=128, seed=seed) for seed in range(5))
    pairs[2:] = (
        replace(one, points=one.points.of_kind(Kind.CONE), kinds=(Kind.CONE,)) for one in pairs[2:]
    )

    detector = train(pairs, parent=starter_path(Modality.SPLIT), steps=70)

    assert detector.card.channels == (Modality.CONFOCAL, Modality.SPLIT)
    assert min(one.f1 for one in evaluate(detector, [unseen]).values()) > 0.7


def test_centres_can_be_read_from_the_flows_too():
    card = read_card(STARTER)
    flows = card.replace(options={**card.options, "readout": "flows"})

    found = score(model.load(flows, cell_weights(read_weights(STARTER))), mosaic())

    assert found.errors == 0
    assert found.mean_distance_px < 0.7


def test_a_seed_gives_the_same_model_whatever_else_has_drawn_random_numbers(saved):
    first = saved(train(IMAGES, steps=3, seed=5))
    torch.rand(1)

    assert saved(train(IMAGES, steps=3, seed=5)) == first
    assert saved(train(IMAGES, steps=3, seed=6))[-10_000:] != first[-10_000:]


def test_fine_tuning_keeps_the_parents_skill_credit_and_record():
    parent, (learned, kept_back) = read_card(STARTER), IMAGES

    detector = train([learned], [kept_back], parent=STARTER, steps=3)

    card = detector.card
    assert score(detector, mosaic(seed=9)).errors == 0
    assert (card.fine_tuned, card.credit) == (True, parent.credit)
    assert {*card.subjects} == {*parent.subjects, learned.subject, kept_back.subject}
    assert card.held_out_checksums == (pixel_checksum(kept_back.channels[Modality.CONFOCAL]),)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch, saved, preset):
    monkeypatch.setattr(checkpoints, "INTERVAL_S", 0)
    options, steps = {"preset": preset, "steps": 4, "options": {"attention": "off"}}, []

    def interrupt(progress):
        if progress.step == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(IMAGES, on_progress=interrupt, checkpoint=tmp_path / "state", **options)
    resumed = train(IMAGES, on_progress=steps.append, checkpoint=tmp_path / "state", **options)

    assert [progress.step for progress in steps] == [3, 4]
    assert saved(resumed) == saved(train(IMAGES, **options))


@pytest.fixture
def short_legs(monkeypatch):
    legs = tuple(replace(leg, steps=leg.steps // 10) for leg in schedules.FINE_TUNING[:3])
    monkeypatch.setattr(schedules, "FINE_TUNING", (replace(legs[0], peak=2e-3), *legs[1:]))


def negatives(*seeds):
    return [variants.inverted(mosaic(side_px=64, seed=seed)) for seed in seeds]


def test_fine_tuning_is_short_with_little_to_gain_and_goes_on_with_much(short_legs):
    known, reports, quick = real(Modality.CONFOCAL, "training"), [], {"areas": AreaNetworks([])}

    little = train(known[:8], known[-8:], parent=STARTER, on_progress=reports.append, **quick)
    much = train(negatives(0, 1), negatives(2), parent=STARTER, **quick)

    assert little.card.steps == reports[-1].step == reports[-1].steps == 10
    assert much.card.steps > 10
    assert score(much, *negatives(9)).f1 > 0.9


def test_a_run_that_is_interrupted_between_legs_resumes_to_the_same_model(
    tmp_path, monkeypatch, saved
):
    monkeypatch.setattr(checkpoints, "INTERVAL_S", 0)
    monkeypatch.setattr(schedules, "FINE_TUNING", (schedules.Leg(6, 4e-3), schedules.Leg(2, 4e-3)))
    run = partial(train, negatives(0), negatives(1), parent=STARTER, areas=AreaNetworks([]))

    for step in (6, 7):

        def interrupt(progress, step=step):
            if progress.step == step:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            run(on_progress=interrupt, checkpoint=tmp_path / "state")

    assert saved(run(checkpoint=tmp_path / "state")) == saved(run())


def test_replaying_the_parents_answers_keeps_the_dim_cones_that_new_labels_leave_out():
    fovea = simulate_cones(eccentricity_deg=0.2, seed=1)
    images = [simulate_cones(eccentricity_deg=1, seed=seed) for seed in (2, 3)]
    for index, image in enumerate(images):
        light = values_at(image.channels[Modality.CONFOCAL], image.points.xy)
        images[index] = replace(image, points=image.points[light > np.median(light)])
    run = partial(train, images, parent=STARTER, steps=60, areas=AreaNetworks([]))

    kept, forgotten = run(replay=replayed(STARTER, [Modality.CONFOCAL])), run()

    # Their thresholds differ, so both are read at one.
    errors = []
    for detector in (kept, forgotten):
        found = detector.detect(fovea.channels)
        every = Points.joined([found.points, found.near_misses])
        errors.append(score_image(fovea.points, every[every.score > 0.2], fovea.shape).errors)
    assert errors[0] < errors[1] / 2


def test_a_damaged_checkpoint_or_one_of_other_marks_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "INTERVAL_S", 0)
    (tmp_path / "state").write_bytes(b"half a file")
    corrected, steps = [replace(one, points=one.points[1:]) for one in IMAGES], []

    for images in (IMAGES, corrected):
        train(images, steps=2, on_progress=steps.append, checkpoint=tmp_path / "state")

    assert [progress.step for progress in steps] == [1, 2, 1, 2]


@pytest.fixture
def memory_for(monkeypatch):
    """Stands in for a GPU that holds only so many crops, and lists the batches that it is given."""

    def limit(crops):
        forward, sizes = network.UNet.forward, []

        def limited(self, contrast):
            sizes.append(len(contrast))
            if len(contrast) > crops:
                raise torch.OutOfMemoryError
            return forward(self, contrast)

        monkeypatch.setattr(network.UNet, "forward", limited)
        return sizes

    return limit


def test_out_of_memory_halves_the_batch_for_the_rest_of_the_run(memory_for):
    sizes = memory_for(2)

    assert train(IMAGES, steps=3).card.steps == 3
    assert sizes[:5] == [8, 4, 2, 2, 2]


def test_no_memory_at_all_is_a_clear_error_in_training_and_in_detection(memory_for):
    detector = model.load(read_card(STARTER), cell_weights(read_weights(STARTER)))
    memory_for(0)

    with pytest.raises(InputError, match="GPU is out of memory"):
        train(IMAGES, steps=1)
    with pytest.raises(InputError, match="GPU is out of memory"):
        detector.detect(IMAGES[0].channels)


def test_a_cpu_without_bfloat16_finds_the_same_cones(monkeypatch):
    detector, image = model.load(read_card(STARTER), cell_weights(read_weights(STARTER))), mosaic()
    monkeypatch.setattr(devices, "has_bfloat16", lambda _: False)

    assert score(detector, image).errors == 0
    assert score(train(IMAGES, parent=STARTER, steps=2), image).errors == 0


@pytest.mark.parametrize(
    ("images", "cause"),
    [
        ([replace(IMAGES[0], points=Points.empty())], "nothing to learn from"),
        ([IMAGES[0], mosaic(modality=Modality.SPLIT)], "share no channel"),
    ],
)
def test_images_that_cannot_teach_are_refused_with_the_cause(images, cause):
    with pytest.raises(InputError, match=cause):
        train(images, steps=1)


def test_a_tiny_image_with_one_mark_and_an_empty_image_do_not_break_training():
    tiny = variants.with_pixels(IMAGES[0], lambda pixels: pixels[:9, :9])
    blank = replace(variants.with_pixels(IMAGES[1], np.zeros_like), points=Points.empty())

    assert train([replace(tiny, points=Points.at([(4, 4)])), blank], steps=3).card.steps == 3
