"""Models that several benchmarks share, trained from scratch once and then kept."""

from collections.abc import Sequence
from typing import Any

from benchmarks.cunefare import WORK
from ml.detection.load import load_detector
from ml.detection.model import Model
from ml.detection.train import train
from ml.samples import LabelledImage


def trained(name: str, images: Sequence[LabelledImage], **recipe: Any) -> Model:
    path = WORK / "models" / f"{name}.safetensors"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        train(images, **recipe).save(path)
    return load_detector(path)
