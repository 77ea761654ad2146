"""Makes crops look as another instrument, eye or day might. Runs on the training device."""

import torch
from torch import Tensor

from ml.detection.aa_unet.batches import Batch
from ml.detection.aa_unet.contrast import gaussian_matrix, standardised
from ml.detection.card import ModelCard
from ml.points import Kind
from ml.samples import Modality


class Dice:
    """Random numbers, one for each crop and channel."""

    def __init__(self, like: Tensor, seed: int) -> None:
        self._like = like
        self._source = torch.Generator(like.device).manual_seed(seed)

    def between(self, low: float, high: float) -> Tensor:
        shape = (*self._like.shape[:2], 1, 1)
        unit = torch.rand(shape, generator=self._source, device=self._like.device)
        return low + (high - low) * unit

    def chance(self, probability: float) -> Tensor:
        return self.between(0, 1) < probability

    def texture(self, response: Tensor) -> Tensor:
        """Gaussian noise of unit variance, with this amplitude at each spatial frequency."""
        white = torch.randn(self._like.shape, generator=self._source, device=self._like.device)
        shaped = torch.fft.irfft2(torch.fft.rfft2(white) * response)
        return standardised(shaped, torch.ones_like(shaped))


def augment(batch: Batch, card: ModelCard, seed: int) -> None:
    dice = Dice(batch.pixels, seed)
    known = batch.pixels.isfinite()
    values = standardised(batch.pixels.nan_to_num(0, 0, 0), known.float())
    side, device = values.shape[-1], values.device
    frequency = torch.hypot(
        torch.fft.fftfreq(side, device=device)[:, None], torch.fft.rfftfreq(side, device=device)
    )
    spacing_px = batch.spacing_px.amin(1)[:, None, None, None]
    reflective = torch.tensor([one is not Modality.SPLIT for one in card.channels], device=device)

    light = (values - values.amin((2, 3), keepdim=True)) * known
    light = light / light.amax((2, 3), keepdim=True).clamp(min=1e-6)
    if card.channels == (Modality.CONFOCAL,) and card.kinds == (Kind.CONE,):
        light = _with_rods(light, batch, dice, frequency)
    shading = dice.texture(_low_pass(frequency, spacing_px.clamp(max=10) * dice.between(0.5, 2)))
    light = light * torch.exp(shading * dice.between(0, 0.5) * dice.chance(0.3))
    # Half of the crops keep their sharpness and noise, since most images are good ones.
    worse = dice.chance(0.5)
    blur = gaussian_matrix(side, 0.1 + worse * dice.chance(0.6) * dice.between(0, 0.2) * spacing_px)
    values = torch.where(reflective[:, None, None], _toned(light, dice), values)
    values = blur @ (values * known) @ blur.mT / (blur @ known.float() @ blur.mT).clamp(min=1e-6)
    values = standardised(values, known.float())
    grain = dice.texture(_low_pass(frequency, dice.between(0, 1) * spacing_px.clamp(max=10) / 10))
    values = values + worse * dice.between(0, 0.7) ** 2 * grain
    haze = dice.texture(_low_pass(frequency, spacing_px.clamp(max=10) * dice.between(0.6, 2)))
    values = values + dice.chance(0.25) * dice.between(0, 1.2) * haze

    empty = dice.chance(0.07)[:, :1]
    values = torch.where(empty, _without_cells(dice, frequency), values)
    batch.to_centre_px.masked_fill_(empty[..., None], 1e3)
    batch.pixels = values.masked_fill(~known, torch.nan)


def _toned(light: Tensor, dice: Dice) -> Tensor:
    """Linear, logarithmic, gamma-corrected or saturated, as labs save them."""
    logarithmic = torch.log(light + 10 ** dice.between(-2.5, -0.5))
    curved = light.clamp(min=1e-6) ** (2 ** dice.between(-1, 0.6))
    curved = torch.minimum(curved, dice.between(0.5, 1.5))
    return torch.where(dice.chance(0.4), light, torch.where(dice.chance(0.4), logarithmic, curved))


def _with_rods(light: Tensor, batch: Batch, dice: Dice, frequency: Tensor) -> Tensor:
    """Narrows the cones and packs a finer mosaic between them, as away from the fovea."""
    rod_frequency = dice.between(2.4, 4) / batch.spacing_px[..., None, None]
    ring = torch.exp(-(((frequency / rod_frequency - 1) / 0.2) ** 2).clamp(max=20))
    rods = (dice.texture(ring) + 0.5).clamp(min=0) * (rod_frequency < 0.45)
    cone = torch.exp(-((batch.distance_in_spacings / dice.between(0.22, 0.36)) ** 4).clamp(max=20))
    level = light.mean((2, 3), keepdim=True)
    between = level * (dice.between(0.2, 0.6) + dice.between(0.1, 0.7) * rods)
    # Beyond the marks, the real cones must stay.
    marked = batch.graded.float().mean((2, 3), keepdim=True) > 0.7
    return torch.where(dice.chance(0.15) & marked, torch.lerp(between, light, cone), light)


def _without_cells(dice: Dice, frequency: Tensor) -> Tensor:
    """A network that has seen only mosaics finds cones in noise."""
    cloud = (frequency + 0.01) ** -(dice.between(0, 1.5) * dice.chance(0.5))
    noise = dice.texture(cloud * _low_pass(frequency, dice.between(0, 1.7) ** 2))
    return torch.where(dice.chance(0.3), torch.exp(0.5 * noise), noise)


def _low_pass(frequency: Tensor, sigma_px: Tensor) -> Tensor:
    return torch.exp(-(2 * (torch.pi * sigma_px * frequency) ** 2).clamp(max=20))
