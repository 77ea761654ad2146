"""How long each preset trains, at what rate, and with which optimiser."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import ceil

import torch
from torch import Tensor
from torch.optim import Optimizer

from ml.detection.aa_unet.muon import Muon

_FROM_SCRATCH_STEPS, _THOROUGH_FACTOR = 3000, 5
_GENTLE_RATE, _FULL_RATE = 6e-4, 6e-3
_PAPER_EPOCHS, _PAPER_BATCH, _PAPER_RATE = 500, 16, 0.001


@dataclass(frozen=True)
class Leg:
    """A part of a run, in which the rate rises to its peak and falls to 0 again."""

    steps: int
    peak: float
    is_level: bool = False

    def rate(self, step: int) -> float:
        if self.is_level:
            return self.peak
        rising = min(50, 0.1 * self.steps)
        return self.peak * min((step + 1) / rising, 1, (self.steps - step) / (0.8 * self.steps))


# Each is longer and bolder than the last, and is run only if the last one paid.
FINE_TUNING = (Leg(100, _GENTLE_RATE), Leg(200, 2e-3), Leg(400, 4e-3), Leg(800, 4e-3))


@dataclass(frozen=True)
class Schedule:
    legs: tuple[Leg, ...]
    batch_size: int = 8
    optimiser: Callable[[Iterable[Tensor]], Optimizer] = Muon

    @property
    def steps(self) -> int:
        """At most."""
        return sum(leg.steps for leg in self.legs)


def schedule_for(
    preset: str, *, crops_in_epoch: int, has_parent: bool, warm: bool, steps: int | None
) -> Schedule:
    """`warm` says that the network starts wholly from its parent."""
    if preset == "paper":
        steps = steps or _PAPER_EPOCHS * ceil(crops_in_epoch / _PAPER_BATCH)
        return Schedule(
            (Leg(steps, _PAPER_RATE, is_level=True),),
            _PAPER_BATCH,
            lambda parameters: torch.optim.SGD(parameters, momentum=0.9, weight_decay=1e-4),
        )
    if steps:
        return Schedule((Leg(steps, _GENTLE_RATE if warm else _FULL_RATE),))
    legs = FINE_TUNING if has_parent else (Leg(_FROM_SCRATCH_STEPS, _FULL_RATE),)
    factor = _THOROUGH_FACTOR if preset == "thorough" else 1
    return Schedule(tuple(Leg(factor * leg.steps, leg.peak) for leg in legs))
