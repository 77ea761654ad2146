"""The AA-U-Net as a detector: how one is trained and loaded."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from ml.detection.aa_unet.inference import Finder
from ml.detection.aa_unet.network import Networks
from ml.detection.aa_unet.training import fit
from ml.detection.aa_unet.training_images import TrainingImage, typical_spacing_px
from ml.detection.aa_unet.tuning import tuned
from ml.detection.card import ModelCard
from ml.detection.interface import Detection, Parent, Training, detection_from, require_channels
from ml.detection.weights import fill
from ml.errors import InputError
from ml.points import Kind
from ml.samples import Channels, Modality

# Images are resampled until the finest kind of cell is this far apart.
_CONFOCAL_SPACING_PX, _SPLIT_SPACING_PX, _ROD_SPACING_PX = 8.0, 10.0, 6.0
_SETTING_RANGES = {
    "working_spacing_px": (4, 12),
    "typical_spacing_px": (1, 1000),
    "zoom": (0.05, 3),
    "polarity": (-1, 1),
    "whole_pixels": (0, 1),
}


class AaUnetDetector:
    def __init__(self, networks: Networks, card: ModelCard) -> None:
        self.card, self.network = card, networks
        self._finder = Finder(networks, card)

    def detect(self, channels: Channels) -> Detection:
        require_channels(self.card, channels)
        return detection_from(self._finder.candidates(channels), self.card)


def load(card: ModelCard, weights: Mapping[str, Tensor]) -> AaUnetDetector:
    for name, (low, high) in _SETTING_RANGES.items():
        if not low <= card.settings.get(name, np.inf) <= high:
            raise InputError(f"its card needs a {name} from {low} to {high}")
    networks = Networks(card)
    fill(networks, weights)
    if not networks.gives_numbers(len(card.channels)):
        raise InputError("its weights give results that are not finite numbers")
    return AaUnetDetector(networks, card)


def train(run: Training) -> AaUnetDetector:
    examples = [TrainingImage(image) for image in run.images]
    card = _described(run.card, examples)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(card.seed % 2**32)
        networks = Networks(card)
    warm = run.parent is not None and _inherit(networks, card, run.parent)
    card = card.replace(steps=fit(networks, examples, card, run, warm=warm))
    return AaUnetDetector(networks, tuned(networks, card, run.held_out or run.images))


def _described(card: ModelCard, examples: Sequence[TrainingImage]) -> ModelCard:
    """Adds what the marks say about scale, polarity and the graders' habits."""
    if Kind.ROD in card.kinds:
        # Rods keep one size across the retina, and following the cones' spacing would erase them.
        scaling, working_px = "fixed", _ROD_SPACING_PX
    else:
        is_split = card.channels == (Modality.SPLIT,)
        scaling, working_px = "spacing", _SPLIT_SPACING_PX if is_split else _CONFOCAL_SPACING_PX
    xy = np.concatenate([marks.xy for example in examples for marks in example.marks.values()])
    settings = {
        "working_spacing_px": working_px,
        "typical_spacing_px": typical_spacing_px(examples, card.kinds[0]),
        "zoom": working_px / typical_spacing_px(examples, card.kinds[-1]),
        "polarity": 1 if sum(example.slope for example in examples) >= 0 else -1,
        "whole_pixels": np.mean((xy == np.rint(xy)).all(axis=1)) > 0.8,
    }
    bounded = {name: float(np.clip(one, *_SETTING_RANGES[name])) for name, one in settings.items()}
    return card.replace(scaling=scaling, settings=bounded)


def _inherit(networks: Networks, card: ModelCard, parent: Parent) -> bool:
    """Takes every layer that the parent has, and says whether that was the whole network."""
    own, weights = networks.state_dict(), {**parent.weights, **_borrowed(card, parent)}
    fill(networks, {**own, **{name: one for name, one in weights.items() if name in own}})
    return own.keys() == parent.weights.keys()


def _borrowed(card: ModelCard, parent: Parent) -> dict[str, Tensor]:
    """A parent of other cells lends its first and last layers: a dark centre is a spot, negated."""
    if {*card.kinds} & {*parent.card.kinds}:
        return {}
    ours, theirs = card.kinds[0], parent.card.kinds[0]
    sign = 1 if ours.traits.is_dark == theirs.traits.is_dark else -1
    renamed = {
        f".banks.{parent.card.channels[0]}.": f".banks.{card.channels[0]}.",
        f".heads.{theirs.label}.": f".heads.{ours.label}.",
    }
    return {
        name.replace(old, new): sign * one if name.endswith(".conv.weight") else one
        for name, one in parent.weights.items()
        for old, new in renamed.items()
        if old in name
    }
