"""The trained models that ship with Coneloop, for a project that has no labels yet."""

from collections.abc import Iterable
from pathlib import Path

from ml.samples import Modality

FOLDER = Path(__file__).parent / "starter_models"
# Split detection comes first: in a pair it shows dark cones too, and no rods to mistake for cones.
MODALITIES = (Modality.SPLIT, Modality.CONFOCAL)


def starter_path(modality: Modality) -> Path:
    return FOLDER / f"{modality.value}.safetensors"


def starter_for(modalities: Iterable[Modality]) -> Path | None:
    """The one-channel cone model for an image with these channels, if there is one."""
    present = set(modalities)
    return next((starter_path(modality) for modality in MODALITIES if modality in present), None)
