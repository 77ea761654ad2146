"""The random numbers and random textures that augmentation is made of."""

import torch
from torch import Tensor


class Draws:
    """One draw for each crop and channel of a batch."""

    def __init__(self, like: Tensor, seed: int) -> None:
        self._shape, self._device, side = like.shape[:2], like.device, like.shape[-1]
        self._source = torch.Generator(like.device).manual_seed(seed)
        self._down = torch.fft.fftfreq(side, device=like.device)[:, None]
        self._across = torch.fft.rfftfreq(side, device=like.device)
        self.frequency = torch.hypot(self._down, self._across)

    def between(self, low: float, high: float) -> Tensor:
        unit = torch.rand((*self._shape, 1, 1), generator=self._source, device=self._device)
        return low + (high - low) * unit

    def chance(self, probability: float) -> Tensor:
        return self.between(0, 1) < probability

    def texture(self, response: Tensor) -> Tensor:
        """Gaussian noise of unit variance, with this amplitude at each spatial frequency."""
        shape = (*self._shape, *self.frequency.shape, 2)
        white = torch.randn(shape, generator=self._source, device=self._device)
        white[..., 0, 0, :] = 0
        shaped = torch.fft.irfft2(torch.view_as_complex(white) * response)
        return shaped * shaped.square().mean((2, 3), keepdim=True).clamp(min=1e-30).rsqrt()

    def low_pass(self, sigma_px: Tensor) -> Tensor:
        """A Gaussian's response, drawn out along one axis as scanning and split detection do."""
        stretch, width = 2 ** self.between(-0.7, 0.7), 2 * torch.pi * sigma_px.clamp(0, 16)
        return bell(self._down * width * stretch) * bell(self._across * width / stretch)

    def clouds(self, sigma_px: Tensor) -> Tensor:
        return self.texture(self.low_pass(sigma_px))


def bell(deviations: Tensor) -> Tensor:
    # Cut short, because denormal numbers are a hundred times slower on a CPU.
    return torch.exp(-0.5 * deviations.square().clamp(max=30))
