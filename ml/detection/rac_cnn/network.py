"""An encoder-decoder path for each channel, fused by a 1 x 1 convolution (the paper's Fig. 4)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LEVELS = 3
# An input's sides must be multiples of this.
STRIDE_PX = 2**LEVELS


def _block(inputs: int, kernels: int) -> nn.Sequential:
    # With a batch of one, whose statistics serve at inference too, batch norm is instance norm.
    return nn.Sequential(
        nn.Conv2d(inputs, kernels, 5, padding=2), nn.GroupNorm(kernels, kernels), nn.ReLU()
    )


class EncoderDecoder(nn.Module):
    def __init__(self, kernels: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(_block(kernels if n else 1, kernels) for n in range(LEVELS))
        self.transition = _block(kernels, kernels)
        self.decoders = nn.ModuleList(_block(2 * kernels, kernels) for _ in range(LEVELS))

    def forward(self, features: Tensor) -> Tensor:
        skips = []
        for encoder in self.encoders:
            skip = encoder(features)
            features, indices = functional.max_pool2d(skip, 2, return_indices=True)
            skips.append((skip, indices))
        features = self.transition(features)
        for decoder, (skip, indices) in zip(self.decoders, reversed(skips), strict=True):
            unpooled = functional.max_unpool2d(features, indices, (2, 2))
            features = decoder(torch.cat([unpooled, skip], 1))
        return features


class RacCnn(nn.Module):
    """Gives logits for the background and then for each kind. One channel makes it single-path."""

    def __init__(self, channels: int, kinds: int, kernels: int) -> None:
        super().__init__()
        self.paths = nn.ModuleList(EncoderDecoder(kernels) for _ in range(channels))
        self.fusion = nn.Conv2d(channels * kernels, 1 + kinds, 1)

    def initialise(self, seed: int) -> None:
        """Weights from a Gaussian of standard deviation sqrt(2 / K), for K nodes in a kernel."""
        random = torch.Generator().manual_seed(seed)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu", generator=random)
                nn.init.zeros_(layer.bias)

    def forward(self, planes: Tensor) -> Tensor:
        features = [path(planes[:, n : n + 1]) for n, path in enumerate(self.paths)]
        return self.fusion(torch.cat(features, 1))

    def fusion_shares(self) -> list[list[float]]:
        """For each kind, each channel's share of the fusion weights' magnitude."""
        magnitudes = self.fusion.weight.detach()[1:].abs().unflatten(1, (len(self.paths), -1))
        totals = magnitudes.flatten(2).sum(2)
        return (totals / totals.sum(1, keepdim=True)).tolist()
