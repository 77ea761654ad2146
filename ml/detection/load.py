"""Opens a model file, whoever made it. Safetensors holds no code, so nothing in it can run."""

from importlib import import_module
from pathlib import Path

from ml.detection.card import read_card
from ml.detection.interface import TrainedDetector
from ml.detection.recipes import ARCHITECTURES, resolve
from ml.detection.weights import read_weights
from ml.errors import InputError


def load_detector(path: Path) -> TrainedDetector:
    card = read_card(path)
    try:
        _, options = resolve(card.architecture, options=card.options)
        module = import_module(ARCHITECTURES[card.architecture].module)
        return module.load(card.replace(options=options), read_weights(path))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
