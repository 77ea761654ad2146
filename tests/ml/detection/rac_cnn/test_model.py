import numpy as np
import pytest
from torch import nn

from ml.detection import checkpoints
from ml.detection.load import load_detector
from ml.detection.rac_cnn.localisation import candidates
from ml.detection.rac_cnn.model import PRESETS
from ml.detection.rac_cnn.network import RacCnn
from ml.detection.train import train
from ml.errors import InputError
from ml.loop import evaluate
from ml.points import Kind
from ml.samples import Modality
from ml.simulator import simulate


def pair(seed, size_px=96):
    return simulate(eccentricity_deg=5, size_px=size_px, seed=seed)


@pytest.fixture(scope="module")
def detector():
    return train([pair(seed) for seed in range(3)], architecture="rac-cnn", steps=80)


def test_the_published_network_has_two_paths_of_seven_blocks_and_a_fusion():
    network = RacCnn(channels=2, kinds=2, kernels=PRESETS["paper"].kernels)

    shapes = [tuple(one.weight.shape) for one in network.modules() if isinstance(one, nn.Conv2d)]

    path = [(64, 1, 5, 5), *[(64, 64, 5, 5)] * 3, *[(64, 128, 5, 5)] * 3]
    assert shapes == [*path, *path, (3, 128, 1, 1)]


def test_it_learns_rods_and_cones_and_finds_them_across_the_seams_of_tiles(detector):
    scores = evaluate(detector, [pair(9, size_px=520)])

    assert scores[Kind.CONE].f1 > 0.85
    assert scores[Kind.ROD].f1 > 0.75


def test_a_saved_model_detects_the_same_and_knows_each_channels_share(detector, tmp_path):
    detector.save(tmp_path / "model.safetensors")
    channels = pair(9, size_px=75).channels

    loaded = load_detector(tmp_path / "model.safetensors")

    assert np.array_equal(loaded.detect(channels).points.xy, detector.detect(channels).points.xy)
    assert np.sum(loaded.card.channel_shares, axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize(
    "pixels", [np.zeros((64, 64)), np.random.default_rng(0).random((99, 99)), np.eye(3)]
)
def test_nothing_is_found_in_a_blank_a_noisy_or_a_tiny_image(detector, pixels):
    assert not len(detector.detect(dict.fromkeys(detector.card.channels, pixels)).points)


def test_a_card_without_usable_smoothing_is_refused(detector, tmp_path):
    cells = type(detector.cells)(detector.cells.network, detector.card.replace(settings={}))
    spoiled = type(detector)(cells, detector.areas)
    spoiled.save(tmp_path / "model.safetensors")

    with pytest.raises(InputError, match=r"model\.safetensors: .*smoothing"):
        load_detector(tmp_path / "model.safetensors")


def test_a_single_path_starts_afresh_from_a_parent_with_two(detector, tmp_path):
    detector.save(tmp_path / "parent.safetensors")
    options = {"architecture": "rac-cnn", "steps": 1, "parent": tmp_path / "parent.safetensors"}

    single = train([pair(0, 48)], channels=[Modality.CONFOCAL], **options)

    assert (len(single.cells.network.paths), single.card.fine_tuned) == (1, False)
    assert train([pair(0, 48)], **options).card.fine_tuned


@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch, preset):
    monkeypatch.setattr(checkpoints, "INTERVAL_S", 0)
    monkeypatch.setitem(
        PRESETS, preset, type(PRESETS[preset])(kernels=4, crop_px=32, search_images=1)
    )
    images, steps = [pair(0, 40), pair(1, 40)], []
    options = {"architecture": "rac-cnn", "preset": preset, "steps": 5}

    def interrupt(progress):
        if progress.step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(images, on_progress=interrupt, checkpoint=tmp_path / "state", **options)
    resumed = train(images, on_progress=steps.append, checkpoint=tmp_path / "state", **options)

    assert [progress.step for progress in steps] == [4, 5]
    assert resumed.cells.network.fusion.weight.equal(
        train(images, **options).cells.network.fusion.weight
    )


def test_extended_maxima_join_peaks_whose_valley_is_shallower_than_h():
    probability = np.zeros((9, 15), np.float32)
    probability[4, 5:10] = 0.9, 0.85, 0.85, 0.85, 0.9

    apart, joined = (candidates(probability, Kind.CONE, 0, depth) for depth in (0.01, 0.1))

    assert apart.xy.tolist() == [[5, 4], [9, 4]]
    assert joined.xy.tolist() == [[7, 4]]
    assert joined.score == pytest.approx([0.9])
