"""How long each preset trains, and with which optimiser."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import ceil

import torch
from torch import Tensor
from torch.optim import Optimizer

from ml.detection.aa_unet.muon import Muon

_FINE_TUNING_STEPS, _FROM_SCRATCH_STEPS, _THOROUGH_FACTOR = 200, 3000, 5
_PAPER_EPOCHS, _PAPER_BATCH = 500, 16


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    optimiser: Callable[[Iterable[Tensor]], Optimizer]
    rate: Callable[[int], float]


def schedule_for(preset: str, *, crops_in_epoch: int, warm: bool, steps: int | None) -> Schedule:
    """`warm` says that the network starts wholly from a trained one."""
    if preset == "paper":
        return Schedule(
            steps or _PAPER_EPOCHS * ceil(crops_in_epoch / _PAPER_BATCH),
            _PAPER_BATCH,
            lambda parameters: torch.optim.SGD(parameters, momentum=0.9, weight_decay=1e-4),
            lambda _: 0.001,
        )
    usual = _FINE_TUNING_STEPS if warm else _FROM_SCRATCH_STEPS
    total = steps or usual * (_THOROUGH_FACTOR if preset == "thorough" else 1)
    peak = 6e-4 if warm else 6e-3
    rising = min(50, 0.1 * total)

    def rate(step: int) -> float:
        return peak * min((step + 1) / rising, 1, (total - step) / (0.8 * total))

    return Schedule(total, 8, Muon, rate)
