"""What every detector offers, whatever its architecture. Nothing here loads torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np

from ml.detection.card import ModelCard
from ml.errors import InputError
from ml.points import Kind, Points
from ml.regions import Region, Shape
from ml.samples import Channels, LabelledImage, Modality

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass(frozen=True, eq=False)
class Detection:
    """Scores run from 0 to 1. Near misses scored under the card's threshold for their kind."""

    points: Points
    near_misses: Points
    # The areas that cannot be graded, with their causes. They hold no point and no near miss.
    region: Region = field(default_factory=Region)
    # The next two are for channels that were read apart and then combined.
    # Places where one channel shows a cone and the other, though gradable there, does not.
    disputed: Points = field(default_factory=Points.empty)
    # The share of the points that each channel gave.
    channel_shares: Mapping[Modality, float] = field(default_factory=dict)

    def leaving_out(self, region: Region, shape: Shape) -> Self:
        """With these ungradable areas, and nothing that lies in them."""
        if region.is_whole:
            return self
        points, near_misses, disputed = (
            Points.joined([some[region.contains(some.xy, shape)]])
            for some in (self.points, self.near_misses, self.disputed)
        )
        return replace(
            self, points=points, near_misses=near_misses, disputed=disputed, region=region
        )


class Detector(Protocol):
    @property
    def card(self) -> ModelCard: ...

    def detect(self, channels: Channels) -> Detection:
        """Needs every channel on the card, and ignores any other."""


class CellDetector(Detector, Protocol):
    """What an architecture makes. It proposes no areas, and reads split detection left to right."""

    @property
    def network(self) -> "nn.Module": ...


class TrainedDetector(Detector, Protocol):
    def save(self, path: Path) -> None: ...


@dataclass(frozen=True)
class Progress:
    step: int
    # At most: a run that has stopped gaining ends early, and then says so with a last report.
    steps: int
    loss: float


@dataclass(frozen=True, eq=False)
class Parent:
    card: ModelCard
    weights: Mapping[str, "Tensor"]


@dataclass(frozen=True, eq=False)
class Training:
    """One run, as an architecture receives it.

    The card already says what the model will be (channels, kinds, preset, options, seed, lineage);
    the architecture adds its steps, settings and thresholds. The parent, if any, is a model of
    the same architecture, though perhaps of other channels, kinds or options.
    """

    images: Sequence[LabelledImage]
    held_out: Sequence[LabelledImage]
    card: ModelCard
    parent: Parent | None
    steps: int | None
    on_progress: Callable[[Progress], None]
    checkpoint: Path | None
    # Images with the parent's own answers, to mix in so that it is not forgotten.
    replay: Sequence[LabelledImage] = ()


def require_channels(card: ModelCard, channels: Channels) -> None:
    if missing := [modality.value for modality in card.channels if modality not in channels]:
        raise InputError(
            f"the model needs a {' and a '.join(missing)} channel, which the image lacks"
        )


def detection_from(candidates: Points, card: ModelCard) -> Detection:
    """Parts the candidates at the card's thresholds."""
    thresholds = np.ones(len(Kind), np.float32)
    thresholds[list(card.kinds)] = card.thresholds
    found = candidates.score >= thresholds[candidates.kind]
    return Detection(Points.joined([candidates[found]]), Points.joined([candidates[~found]]))
