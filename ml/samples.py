"""An image's pixels, alone or with its checked labels."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from numpy.typing import NDArray

from ml.points import Kind, Points
from ml.regions import Region, Shape


class Modality(StrEnum):
    CONFOCAL = "confocal"
    SPLIT = "split"
    DARK_FIELD = "dark-field"
    OCT = "oct"  # en face, at the depth of the RPE


# Those of an AOSLO, which records them at once. An OCT image comes alone.
SIMULTANEOUS = (Modality.CONFOCAL, Modality.SPLIT, Modality.DARK_FIELD)
# Those that resolve cones, and that a model may read together.
CONE_CHANNELS = (Modality.CONFOCAL, Modality.SPLIT)

# Co-registered 2-D arrays of one shape, with the values and type that the file held.
Channels = Mapping[Modality, NDArray[Any]]


def channels_to_read(modalities: Collection[Modality]) -> tuple[Modality, ...]:
    """The part that detectors read. Dark field shows no cones, so it counts only when alone."""
    for wanted in (CONE_CHANNELS, (Modality.OCT,), (Modality.DARK_FIELD,)):
        if found := tuple(one for one in wanted if one in modalities):
            return found
    return ()


def main_kind(modalities: Collection[Modality]) -> Kind:
    """The cells that an image with these channels is taken to show, until its marks say."""
    read = {*channels_to_read(modalities)}
    return next((kind for kind in Kind if read & {*kind.traits.shown_in}), Kind.CONE)


def channel_shown_by(kinds: Iterable[Kind]) -> Modality | None:
    """The channel that an image with marks of these kinds must be, if only one shows them."""
    showing = {one for kind in kinds for one in kind.traits.shown_in}
    return Modality(*showing) if len(showing) == 1 else None


def shape_of(channels: Channels) -> Shape:
    height, width = next(iter(channels.values())).shape
    return height, width


@dataclass(frozen=True, eq=False)
class LabelledImage:
    name: str
    subject: str
    channels: Channels
    points: Points
    region: Region = field(default_factory=Region)
    # Which kinds were graded: an image graded for cones alone says nothing about rods.
    kinds: tuple[Kind, ...] = (Kind.CONE,)
    # Images of one subject with the same non-empty location are repeats of one patch of retina.
    location: str = ""
    eccentricity_deg: float | None = None

    @property
    def shape(self) -> Shape:
        return shape_of(self.channels)
