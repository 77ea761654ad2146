"""The small network that says, for each cone's worth of an image, whether it can be graded."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.detection.areas.evidence import MEASURES
from ml.detection.intensity import Plane
from ml.regions import Cause
from ml.samples import CONE_CHANNELS, Modality

# The classes, in the order of the network's outputs.
GRADABLE = 0
CLASS_OF = {cause: index for index, cause in enumerate(Cause, start=1)}
# Lost or dark cones. They are measured, and have a class so that none takes them for a flaw.
LOST = 1 + len(CLASS_OF)
# Together these see 33 cones each way, which is what tells a vessel's band from a lesion.
_DILATIONS = (1, 2, 4, 8, 16, 1)
_WIDTH = 24


class AreaNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(MEASURES, _WIDTH, 3, padding=1)
        self.layers = nn.ModuleList(
            nn.Conv2d(_WIDTH, _WIDTH, 3, padding=step, dilation=step) for step in _DILATIONS
        )
        self.last = nn.Conv2d(_WIDTH, LOST + 1, 1)

    def forward(self, evidence: Tensor) -> Tensor:
        # Padding then looks just like the nothing beyond an image's edge.
        imaged = evidence[:, :1] > 0
        features = functional.relu(self.first(evidence)) * imaged
        for layer in self.layers:
            features = features + functional.relu(layer(features)) * imaged
        return self.last(features)

    @torch.inference_mode()
    def chances(self, evidence: Plane) -> Plane:
        """(class, row, column). It is too small to gain from a GPU."""
        return self(torch.from_numpy(evidence)[None])[0].softmax(0).numpy()


def risk_of(chances: Plane) -> Plane:
    """The chance that each cell cannot be graded, for whatever cause."""
    return chances[GRADABLE + 1 : LOST].sum(axis=0)


class AreaNetworks(nn.ModuleDict):
    """One for each of a model's channels that can show cones."""

    def __init__(self, channels: Iterable[Modality]) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            showing = [one for one in channels if one in CONE_CHANNELS]
            super().__init__({one.value: AreaNetwork() for one in showing})

    def each(self) -> Mapping[Modality, AreaNetwork]:
        return {Modality(name): one for name, one in self.items() if isinstance(one, AreaNetwork)}
