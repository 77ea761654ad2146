"""A model file may come from anyone."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from ml.detection.card import METADATA_KEY, pixel_checksum, read_card
from ml.detection.load import load_detector
from ml.detection.starters import starter_path
from ml.detection.weights import read_weights
from ml.errors import InputError
from ml.samples import Modality
from tests.ml.detection.mosaics import mosaic

STARTER = starter_path(Modality.CONFOCAL)
CARD = read_card(STARTER).to_json()
HEAD, VARIANCE = "unet.heads.cone.bias", "gauge.1.norm.running_var"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "theirs.safetensors"


def refusal(path):
    with pytest.raises(InputError, match=r"^theirs\.safetensors: ") as caught:
        load_detector(path)
    assert "\n" not in str(caught.value)
    assert len(str(caught.value)) < 400
    return str(caught.value)


def test_a_saved_model_is_the_same_model_and_outlives_its_file(path):
    original, channels = load_detector(STARTER), mosaic().channels
    original.save(path)

    copy = load_detector(path)
    path.unlink()

    assert copy.card == original.card
    assert copy.detect(channels).points.to_bytes() == original.detect(channels).points.to_bytes()
    assert not list(path.parent.iterdir())


def test_a_pickle_is_refused_without_being_run(path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (path.with_name("ran"),)

    path.write_bytes(pickle.dumps(Trap()))

    assert "not a model file" in refusal(path)
    assert not path.with_name("ran").exists()


@pytest.mark.parametrize("length", [0, 7, 500, -1])
def test_a_truncated_file_is_refused(path, length):
    path.write_bytes(STARTER.read_bytes()[:length])

    assert "damaged" in refusal(path)


def test_a_missing_file_a_folder_and_another_programs_weights_are_refused(path):
    assert "no such model file" in refusal(path)
    save_file({"weight": torch.ones(1)}, path)
    assert "no model card" in refusal(path)
    path.unlink()
    path.mkdir()
    assert "not a model file" in refusal(path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 3}, "format"),
        ({"architecture": "os\n" * 500}, "not a known architecture"),
        ({"architecture": "rac-cnn", "options": {}}, "preset"),
        ({"channels": []}, "channels"),
        ({"channels": ["split"]}, "do not fit"),
        ({"kinds": [0, 0]}, "twice"),
        ({"thresholds": []}, "no thresholds"),
        ({"thresholds": [7]}, "thresholds"),
        ({"options": {"readout": "eval"}}, "readout"),
        ({"options": {"attention": "off"}}, "do not fit"),
        ({"settings": {}}, "working_spacing_px"),
        ({"settings": {**CARD["settings"], "zoom": 1e6}}, "zoom"),
        ({"settings": {**CARD["settings"], "zoom": float("nan")}}, "zoom"),
        ({"unheard of": 1}, "unheard of"),
    ],
)
def test_a_card_that_is_wrong_is_refused_with_the_cause(path, changes, cause):
    save_file(read_weights(STARTER), path, {METADATA_KEY: json.dumps(CARD | changes)})

    assert cause in refusal(path)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        (HEAD, lambda tensor: tensor[:1], "do not fit"),
        (HEAD, lambda tensor: tensor.long(), "do not fit"),
        (HEAD, lambda tensor: tensor.to(torch.float8_e8m0fnu), "weights"),
        (HEAD, lambda tensor: tensor * torch.nan, "not finite"),
        (VARIANCE, lambda tensor: -1 - tensor, "not finite"),
    ],
)
def test_weights_that_are_wrong_are_refused(path, name, change, cause):
    weights = read_weights(STARTER)
    save_file(weights | {name: change(weights[name])}, path, {METADATA_KEY: json.dumps(CARD)})

    assert cause in refusal(path)


def test_a_checksum_names_the_values_and_not_their_type():
    pixels = np.arange(12, dtype=np.uint8).reshape(3, 4)

    assert pixel_checksum(pixels) == pixel_checksum(np.asfortranarray(pixels, ">u2"))
    assert len({pixel_checksum(one) for one in (pixels, pixels + 1, pixels.reshape(4, 3))}) == 3
