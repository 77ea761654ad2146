"""The U-Net, and the small spacing net that tells it how far to zoom."""

from collections.abc import Sequence
from math import prod

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from ml.detection.aa_unet.contrast import PLANES_PER_CHANNEL
from ml.detection.card import ModelCard
from ml.points import Kind
from ml.samples import Modality

# Both networks shrink an image eightfold.
STRIDE_PX = 8
# The U-Net's outputs for each kind. The last two are logits.
FLOW, INSIDE, HEAT = slice(0, 2), 2, 3
OUTPUTS = 4
# The spacing net's outputs: a class for each of these spacings, and one for "none of them".
SPACING_STEP_OCTAVES = 0.25
SPACING_OCTAVES = tuple(1.75 + SPACING_STEP_OCTAVES * step for step in range(9))
_WINDOW = 8
_HEADS, _HEAD_WIDTH = 2, 16


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, side: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.norm(self.conv(features)), inplace=True)

    def fuse(self) -> None:
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = fuse_conv_bn_eval(self.conv, self.norm), nn.Identity()


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = Convolution(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layer(features)


class Stem(nn.Module):
    """One filter bank for each channel, by name, so that a paired model can inherit either."""

    def __init__(self, channels: Sequence[Modality], width: int) -> None:
        super().__init__()
        self.banks = nn.ModuleDict(
            {
                one.value: Convolution(PLANES_PER_CHANNEL, width, side=6, stride=2)
                for one in channels
            }
        )

    def forward(self, contrast: Tensor) -> Tensor:
        planes = contrast.split(PLANES_PER_CHANNEL, 1)
        first, *others = (
            bank(plane.contiguous(memory_format=torch.channels_last))
            for bank, plane in zip(self.banks.values(), planes, strict=True)
        )
        return sum(others, first)


class Attention(nn.Module):
    """Self-attention within windows of about 8 x 8 cones, so that the cost is linear in area."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Conv2d(width, 3 * _HEADS * _HEAD_WIDTH, 1)
        # Adding this projection is the same as concatenating the maps and then mixing them 1 x 1.
        self.mix = nn.Conv2d(_HEADS * _HEAD_WIDTH, width, 1)
        nn.init.zeros_(self.mix.weight)

    def forward(self, features: Tensor) -> Tensor:
        batch, _, height, width = features.shape
        rows, columns = -(-height // _WINDOW), -(-width // _WINDOW)
        margins = (0, columns * _WINDOW - width, 0, rows * _WINDOW - height)
        padded = functional.pad(self.project(features), margins, mode="replicate")
        windows = padded.reshape(batch, 3, _HEADS, _HEAD_WIDTH, rows, _WINDOW, columns, _WINDOW)
        query, key, value = windows.permute(1, 0, 4, 6, 2, 5, 7, 3).reshape(
            3, -1, _HEADS, _WINDOW**2, _HEAD_WIDTH
        )
        attended = (query @ key.mT * _HEAD_WIDTH**-0.5).softmax(-1) @ value
        maps = attended.reshape(batch, rows, columns, _HEADS, _WINDOW, _WINDOW, _HEAD_WIDTH)
        maps = maps.permute(0, 1, 4, 2, 5, 3, 6).reshape(batch, *padded.shape[2:], -1)
        return features + self.mix(maps.permute(0, 3, 1, 2)[..., :height, :width])


class UNet(nn.Module):
    """Works at half resolution and below, and unfolds each output into 2 x 2 pixels at the end."""

    def __init__(
        self, channels: Sequence[Modality], kinds: Sequence[Kind], attention: bool
    ) -> None:
        super().__init__()
        fine, middle, coarse = 32, 48, 80
        self.fine = nn.Sequential(Stem(channels, fine), Residual(fine))
        self.middle = nn.Sequential(Convolution(fine, middle, stride=2), Residual(middle))
        self.coarse = nn.Sequential(Convolution(middle, coarse, stride=2), Residual(coarse))
        self.attention = Attention(coarse) if attention else nn.Identity()
        self.to_middle = nn.Conv2d(coarse, 4 * middle, 1)
        self.middle_up = nn.Sequential(Residual(middle), Residual(middle))
        self.to_fine = nn.Conv2d(middle, 4 * fine, 1)
        self.fine_up = nn.Sequential(Residual(fine), Residual(fine))
        self.heads = nn.ModuleDict({kind.label: _head(fine) for kind in kinds})

    def forward(self, contrast: Tensor) -> Tensor:
        """Gives (batch, kind, output, y, x)."""
        fine = self.fine(contrast)
        middle = self.middle(fine)
        coarse = self.attention(self.coarse(middle))
        middle = self.middle_up(middle + _unfolded(self.to_middle(coarse)))
        fine = self.fine_up(fine + _unfolded(self.to_fine(middle)))
        # Eight bits of precision would flatten the tops of the peaks.
        with torch.autocast(fine.device.type, enabled=False):
            return torch.stack([_unfolded(head(fine.float())) for head in self.heads.values()], 1)


class Networks(nn.Module):
    """Everything that a model file holds."""

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        self.unet = UNet(card.channels, card.kinds, card.options["attention"] == "on")
        # Model files know the spacing net by this name.
        self.gauge = nn.Sequential(
            Stem(card.channels, 16),
            Convolution(16, 32, stride=2),
            Residual(32),
            Convolution(32, 48, stride=2),
            Residual(48),
            Residual(48),
            nn.Conv2d(48, len(SPACING_OCTAVES) + 1, 1),
        )

    @property
    def spacing_net(self) -> nn.Module:
        """Reads the cones' spacing, for every 8 px."""
        return self.gauge

    def placed_on(self, device: torch.device) -> "Networks":
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def gives_numbers(self, channels: int) -> bool:
        """Finite weights can still overflow, or hold a negative variance."""
        shape = (1, channels * PLANES_PER_CHANNEL, STRIDE_PX, STRIDE_PX)
        probe = torch.linspace(-8, 8, prod(shape)).view(shape)
        return all(
            network.eval()(probe).isfinite().all() for network in (self.unet, self.spacing_net)
        )

    def fuse(self) -> None:
        """Folds each normalisation into its convolution, for inference alone."""
        for layer in self.eval().modules():
            if isinstance(layer, Convolution):
                layer.fuse()


def _head(width: int) -> nn.Conv2d:
    head = nn.Conv2d(width, 4 * OUTPUTS, 1)
    # Starting from the average target saves the first few dozen steps.
    start = torch.zeros(4, OUTPUTS)
    start[:, INSIDE], start[:, HEAT] = 2.0, -1.8
    head.bias = nn.Parameter(start.flatten())
    nn.init.normal_(head.weight, std=0.01)
    return head


def _unfolded(features: Tensor) -> Tensor:
    """A pixel shuffle, in the order that is a cheap copy when channels come last."""
    batch, _, height, width = features.shape
    blocks = features.permute(0, 2, 3, 1).reshape(batch, height, width, 2, -1)
    return blocks.transpose(2, 3).reshape(batch, 2 * height, 2 * width, -1).permute(0, 3, 1, 2)
