"""Models as files: storing them, and opening them for work."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage

from backend.accounts.models import Project
from backend.imaging.channel_sets import channel_set_of
from backend.iterations.models import ModelOrigin, TrainedModel
from backend.storage import local_path
from ml.detection.card import read_card
from ml.detection.classical import ClassicalDetector
from ml.detection.combined import CombinedDetector
from ml.detection.interface import Detector


def store_model(*, project: Project, path: Path, name: str, origin: ModelOrigin) -> TrainedModel:
    """Writes the file to storage, and gives its row for the caller to save."""
    card = read_card(path).replace(pixel_checksums=(), held_out_checksums=())
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        stored = f"models/{project.pk}/{sha256}.safetensors"
        if not default_storage.exists(stored):
            file.seek(0)
            stored = default_storage.save(stored, File(file))
    return TrainedModel(
        project=project,
        name=name,
        origin=origin,
        file=stored,
        sha256=sha256,
        card_json=card.to_json(),
    )


def channels_read_by(model: TrainedModel) -> str:
    return channel_set_of(model.card_json["channels"])


@contextmanager
def model_path(model: TrainedModel | None) -> Iterator[Path | None]:
    if model is None:
        yield None
        return
    with local_path(str(model.file.name)) as path:
        yield path


def open_detector(model: TrainedModel | None) -> Detector:
    """Opens a model, or with None the classical detector. It loads torch, so is for workers."""
    if model and model.origin == ModelOrigin.COMBINED:
        return CombinedDetector(*map(open_detector, model.parts))
    with model_path(model) as path:
        if path is None:
            return ClassicalDetector()
        from ml.detection.load import load_detector

        return load_detector(path)
