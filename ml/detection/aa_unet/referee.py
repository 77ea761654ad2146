"""Judges each leg of a training run on held-out crops, and keeps the best weights so far."""

from copy import deepcopy

import numpy as np
import torch
from torch import nn

from ml.detection.aa_unet.batches import Batch
from ml.detection.aa_unet.contrast import local_contrast
from ml.detection.aa_unet.crops import Cropper
from ml.detection.aa_unet.losses import heat_error
from ml.detection.aa_unet.network import Networks

_BATCHES, _BATCH = 12, 8
# A leg has paid if it cut the held-out error by this share. Each costs twice the last.
_PAYS_FROM = (0.15, 0.04, 0.02)


class Referee(nn.Module):
    """A module, so that a checkpoint holds its state together with the networks'."""

    error: torch.Tensor

    def __init__(self, networks: Networks, held_out: Cropper) -> None:
        super().__init__()
        self.networks, self.best = networks, deepcopy(networks)
        rng, device = np.random.default_rng(0), next(networks.parameters()).device
        self._batches = [
            Batch.of([held_out.for_unet(rng) for _ in range(_BATCH)], device)
            for _ in range(_BATCHES)
        ]
        self.register_buffer("error", self._measured())

    def goes_on_after(self, leg: int) -> bool:
        """Whether another leg is worth its time. A leg that did harm is undone, unless the first.

        The first is kept, since it is gentle, and corrections that are too few to show in the
        held-out images should still be learned.
        """
        before, now = self.error, self._measured()
        if leg and now >= before:
            self.networks.load_state_dict(self.best.state_dict())
            return False
        self.best.load_state_dict(self.networks.state_dict())
        self.error = now
        return leg < len(_PAYS_FROM) and bool(now < (1 - _PAYS_FROM[leg]) * before)

    @torch.no_grad()
    def _measured(self) -> torch.Tensor:
        unet = self.networks.unet.eval()
        errors = [heat_error(unet(local_contrast(one.pixels)), one) for one in self._batches]
        unet.train()
        return torch.stack(errors).mean()
