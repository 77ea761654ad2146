"""Crops, stacked on the training device."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ml.detection.aa_unet.crops import Crop


@dataclass(eq=False)
class Batch:
    """The fields of `Crop`, each with a first axis more."""

    pixels: Tensor
    to_centre_px: Tensor
    spacing_px: Tensor
    graded: Tensor
    in_image: Tensor

    @classmethod
    def of(cls, crops: Sequence[Crop], device: torch.device) -> Self:
        stacks = (np.stack([getattr(crop, one.name) for crop in crops]) for one in fields(cls))
        return cls(*(torch.from_numpy(stack).to(device) for stack in stacks))

    @property
    def distance_px(self) -> Tensor:
        """From each pixel to the nearest mark: batch, kind, y, x."""
        return torch.hypot(*self.to_centre_px.unbind(2))

    @property
    def distance_in_spacings(self) -> Tensor:
        return self.distance_px / self.spacing_px[..., None, None]
