"""An image's pixels, alone or with its checked labels."""

from collections.abc import Mapping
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


# Co-registered 2-D arrays of one shape, with the values and type that the file held.
Channels = Mapping[Modality, NDArray[Any]]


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
