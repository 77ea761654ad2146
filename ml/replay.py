"""Simulated images with a model's own answers, so that fine-tuning keeps what that model knew."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ml.detection.card import read_card
from ml.points import Kind
from ml.samples import LabelledImage, Modality
from ml.simulator import simulate

# Eccentricity in degrees, and µm per px. A project's own images seldom reach the fovea.
_PLACES = {
    Modality.CONFOCAL: ((0, 0.45), (0, 0.35), (0.1, 0.5), (0.3, 0.5), (0.6, 0.5), (1.2, 0.6)),
    Modality.SPLIT: ((2, 0.6), (4, 0.8), (7, 1.0), (10, 1.1)),
}
_SIDE_PX = 150
# Apart from the seeds of the tests, the demo and the starter models.
_FIRST_SEED = 20_000


def replayed(parent: Path, channels: Sequence[Modality]) -> list[LabelledImage]:
    """Empty unless the parent finds cones alone, in the one channel that is to be learned."""
    card = read_card(parent)
    if card.kinds != (Kind.CONE,) or card.channels != tuple(channels) or len(channels) > 1:
        return []
    from ml.detection.load import load_detector  # Loads torch, which the web process must not.

    images, detector = [], load_detector(parent)
    for seed, (degrees, um_per_px) in enumerate(_PLACES.get(channels[0], ()), _FIRST_SEED):
        image = simulate(
            eccentricity_deg=degrees,
            size_px=_SIDE_PX,
            um_per_px=um_per_px,
            seed=seed,
            vessels=False,
        )
        found = detector.detect(image.channels)
        images.append(replace(image, points=found.points, region=found.region, kinds=card.kinds))
    return images
