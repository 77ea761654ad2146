"""The trained models that ship with Coneloop, for a project that has no labels yet."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ml.detection.interface import TrainedDetector
from ml.samples import Modality

FOLDER = Path(__file__).parent / "starter_models"
# Split detection comes first: a model of pairs that starts from it knows dark cones already.
MODALITIES = (Modality.SPLIT, Modality.CONFOCAL, Modality.OCT)


def starter_path(modality: Modality) -> Path:
    return FOLDER / f"{modality.value}.safetensors"


def starter_for(modalities: Iterable[Modality]) -> Path | None:
    """The one-channel model that training on these channels starts from, if there is one."""
    present = set(modalities)
    return next((starter_path(modality) for modality in MODALITIES if modality in present), None)


@cache
def starter(modality: Modality) -> TrainedDetector:
    from ml.detection.load import load_detector  # Loads torch, which the web process must not.

    return load_detector(starter_path(modality))
