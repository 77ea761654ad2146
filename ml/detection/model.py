"""A trained model: the network of any architecture that finds cells, and the area networks."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from ml.detection.areas.finding import with_areas
from ml.detection.areas.network import AreaNetworks
from ml.detection.card import METADATA_KEY, ModelCard
from ml.detection.direction import in_any_direction
from ml.detection.interface import CellDetector, Detection, require_channels
from ml.detection.starters import starter_path
from ml.detection.weights import fill, read_weights, write_tensors
from ml.points import Kind
from ml.samples import Channels

_AREAS = "areas."


class Model:
    def __init__(self, cells: CellDetector, areas: AreaNetworks) -> None:
        self.cells, self.areas = cells, areas

    @property
    def card(self) -> ModelCard:
        return self.cells.card

    def detect(self, channels: Channels) -> Detection:
        require_channels(self.card, channels)
        return in_any_direction(self._detect, {one: channels[one] for one in self.card.channels})

    def save(self, path: Path) -> None:
        weights = {**self.cells.network.state_dict(), **self.areas.state_dict(prefix=_AREAS)}
        write_tensors(path, weights, {METADATA_KEY: self.card.replace(format=2).model_dump_json()})

    def _detect(self, channels: Channels) -> Detection:
        found = self.cells.detect(channels)
        return with_areas(found, self.areas, channels) if Kind.CONE in self.card.kinds else found


def cell_weights(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: one for name, one in weights.items() if not name.startswith(_AREAS)}


def area_networks(card: ModelCard, weights: Mapping[str, Tensor]) -> AreaNetworks:
    """Each channel's from these weights, or else its starter's: a file of format 1 holds none."""
    networks = AreaNetworks(card.channels)
    for modality, network in networks.each().items():
        prefix = f"{_AREAS}{modality.value}."
        own = _under(prefix, weights) or _under(prefix, read_weights(starter_path(modality)))
        fill(network, own)
    return networks


def _under(prefix: str, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): one for name, one in weights.items() if name.startswith(prefix)
    }
