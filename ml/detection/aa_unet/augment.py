"""Makes crops look as another instrument, eye or day might. Runs on the training device."""

import torch
from torch import Tensor
from torch.nn import functional

from ml.detection.aa_unet.batches import Batch
from ml.detection.aa_unet.contrast import gaussian_matrix, standardised
from ml.detection.aa_unet.crops import FAR_PX
from ml.detection.aa_unet.draws import Draws, bell
from ml.detection.card import ModelCard
from ml.points import Kind
from ml.samples import Modality

# The share of crops that get each change. Half keep their sharpness and noise, since most images
# are good ones.
_WORSE_SHARE, _RODS_SHARE, _GAPS_SHARE, _EMPTY_SHARE, _SHADED_SHARE = 0.5, 0.22, 0.08, 0.07, 0.5
_LINEAR_SHARE, _LOGARITHMIC_SHARE_OF_REST = 0.4, 0.4
# Each range is drawn from evenly. One that starts below 0 leaves that share of crops unchanged.
# Widths, in spacings or in octaves of them:
_OPTICAL_BLUR, _REGISTRATION_BLUR, _GRAIN_WIDTH = (-0.1, 0.26), (-0.15, 0.12), (-0.03, 0.12)
_LOBE_REACH, _SHADING_OCTAVES, _HAZE_OCTAVES = (0.3, 0.7), (-1.5, 1), (-1, 1)
# Strengths, in standard deviations of the crop or in shares of its light:
_SHADING, _ROOT_OF_GRAIN, _HAZE = (0, 0.6), (0, 0.8), (-2, 2)
_ABERRATED_LIGHT, _COHERENT_LIGHT = (-0.3, 0.85), (-0.6, 0.9)
# Tone curves: the logarithm's floor as a power of ten, gamma in octaves, and where light saturates.
_LOG_FLOOR, _GAMMA_OCTAVES, _SATURATION = (-2.5, -0.5), (-1, 0.6), (0.5, 1.5)
# Rods: how many span a cone's spacing, near the fovea and further out; a spot's width, in rod
# spacings; and their light and the haze between them, against the cones'.
_RODS_ACROSS, _MORE_RODS_ACROSS, _ROD_WIDTH = 1.9, 1.6, (0.2, 0.3)
_ROD_LIGHT, _HAZE_AMONG_RODS, _CONE_WIDTH_AMONG_RODS = (0.1, 0.6), (0.05, 0.3), (0.22, 0.4)
# Gaps: their size in spacings, how rare they are in a crop, and the noise that is left in them.
_GAP_WIDTH, _GAP_RARITY, _GAP_NOISE = 1.3, (-0.3, 0.8), (0.02, 0.2)


def augment(batch: Batch, card: ModelCard, seed: int) -> None:
    draws = Draws(batch.pixels, seed)
    known = batch.pixels.isfinite()
    weight = known.float()
    values = standardised(batch.pixels.nan_to_num(0, 0, 0), weight)
    spacing_px = batch.spacing_px.amin(1)[:, None, None, None]
    worse = draws.chance(_WORSE_SHARE)

    reflective = [one is not Modality.SPLIT for one in card.channels]
    if any(reflective):
        light = (values - values.amin((2, 3), keepdim=True)) * weight
        light = light / light.amax((2, 3), keepdim=True).clamp(min=1e-6)
        if card.channels == (Modality.CONFOCAL,) and card.kinds == (Kind.CONE,):
            light = _with_rods(light, batch, draws)
        shading = draws.clouds(spacing_px * 2 ** draws.between(*_SHADING_OCTAVES))
        light = light * torch.exp(
            shading * draws.between(*_SHADING) * draws.chance(_SHADED_SHARE) * worse
        )
        light = _unresolved(
            light, weight, batch, draws, worse * draws.between(*_OPTICAL_BLUR) * spacing_px
        )
        light = _aberrated(
            light, weight, draws, spacing_px, worse * draws.between(*_ABERRATED_LIGHT)
        )
        chosen = torch.tensor(reflective, device=values.device)[:, None, None]
        values = standardised(torch.where(chosen, _toned(light, draws), values), weight)

    values = _with_gaps(values, weight, batch, draws, spacing_px)
    values = _blurred(values, weight, worse * draws.between(*_REGISTRATION_BLUR) * spacing_px)
    grain = draws.clouds(draws.between(*_GRAIN_WIDTH) * spacing_px)
    haze = draws.clouds(spacing_px * 2 ** draws.between(*_HAZE_OCTAVES))
    values = values + worse * draws.between(*_ROOT_OF_GRAIN) ** 2 * grain
    values = values + worse * draws.between(*_HAZE).clamp(min=0) * haze

    empty = draws.chance(_EMPTY_SHARE)[:, :1]
    values = torch.where(empty, _without_cells(draws), values)
    batch.to_centre_px.masked_fill_(empty[..., None], FAR_PX)
    batch.pixels = values.masked_fill(~known, torch.nan)


def _toned(light: Tensor, draws: Draws) -> Tensor:
    """Linear, logarithmic, gamma-corrected or saturated, as labs save them."""
    light = light / light.amax((2, 3), keepdim=True).clamp(min=1e-6)
    logarithmic = torch.log(light + 10 ** draws.between(*_LOG_FLOOR))
    curved = light.clamp(min=1e-6) ** (2 ** draws.between(*_GAMMA_OCTAVES))
    curved = torch.minimum(curved, draws.between(*_SATURATION))
    return torch.where(
        draws.chance(_LINEAR_SHARE),
        light,
        torch.where(draws.chance(_LOGARITHMIC_SHARE_OF_REST), logarithmic, curved),
    )


def _unresolved(
    light: Tensor, weight: Tensor, batch: Batch, draws: Draws, sigma_px: Tensor
) -> Tensor:
    """Blurs the light. At the fovea neighbours also interfere, and so merge or cancel."""
    # A phase that is arbitrary, and the same throughout each cell.
    pixel = torch.arange(light.shape[-1], device=light.device)
    dx, dy = batch.to_centre_px[:, :1].unbind(2)
    phase = (
        12.99 * (pixel + dx + 0.123).floor() ** 2 + 78.23 * (pixel[:, None] + dy + 0.123).floor()
    )
    wave = light.sqrt()
    coherent = sum(
        _blurred(wave * part, weight, 1.2 * sigma_px).square()
        for part in (phase.cos(), phase.sin())
    )
    share = draws.between(*_COHERENT_LIGHT).clamp(min=0)
    return (1 - share) * _blurred(light, weight, sigma_px) + share * coherent


def _aberrated(
    light: Tensor, weight: Tensor, draws: Draws, spacing_px: Tensor, share: Tensor
) -> Tensor:
    """What the mirror has not corrected moves a share of each spot's light into ragged lobes."""
    side = light.shape[-1]
    offset = torch.fft.fftfreq(side, 1 / side, device=light.device)
    reach_px = (spacing_px * draws.between(*_LOBE_REACH)).clamp(0.5, 8)
    lobes = draws.clouds(0.2 * reach_px).square()
    lobes = lobes * bell(torch.hypot(offset[:, None], offset) / reach_px)
    spectra = torch.fft.rfft2(torch.stack([light * weight, weight])) * torch.fft.rfft2(lobes)
    total, known = torch.fft.irfft2(spectra).clamp(min=0)
    return torch.lerp(light, total / known.clamp(min=1e-3), share.clamp(min=0))


def _with_rods(light: Tensor, batch: Batch, draws: Draws) -> Tensor:
    """Narrows the cones and packs smaller spots between them, as away from the fovea."""
    spacing_px, distance = batch.spacing_px[..., None, None], batch.distance_in_spacings
    far_out = draws.between(0, 1)
    pitch_px = spacing_px / (_RODS_ACROSS + _MORE_RODS_ACROSS * far_out)
    ring = draws.texture(bell((draws.frequency * pitch_px - 1) / 0.15))
    is_rod = (ring >= functional.max_pool2d(ring, 3, 1, 1)) & (ring > 0)
    is_rod &= distance > draws.between(0, 0.08) + 0.46 - 0.14 * far_out
    sigma_px = (pitch_px * draws.between(*_ROD_WIDTH)).clamp(min=0.6)
    spots = is_rod * torch.exp(0.4 * draws.clouds(0 * pitch_px)) * 2 * torch.pi * sigma_px**2
    rods = _blurred(spots, torch.ones_like(spots), sigma_px)
    window = bell(distance / (draws.between(*_CONE_WIDTH_AMONG_RODS) - 0.1 * far_out))
    core = (distance < 0.2).float()
    cone_level = (light * core).sum((2, 3), keepdim=True) / (core.sum((2, 3), keepdim=True) + 1)
    rod_level = draws.between(*_ROD_LIGHT) * (1 + far_out)
    mixed = light * window + cone_level * (draws.between(*_HAZE_AMONG_RODS) + rod_level * rods)
    # Beyond the marks, the real cones must stay.
    marked = (batch.graded | batch.pixels.isnan()).float().mean((2, 3), keepdim=True) > 0.9
    return torch.where(draws.chance(_RODS_SHARE) & marked, mixed, light)


def _with_gaps(
    values: Tensor, weight: Tensor, batch: Batch, draws: Draws, spacing_px: Tensor
) -> Tensor:
    """Wipes the cells from patches of a few crops, as a vessel or a lesion does."""
    depth = draws.clouds(_GAP_WIDTH * spacing_px)[:, :1] - draws.between(*_GAP_RARITY)[:, :1]
    depth = depth.masked_fill(~draws.chance(_GAPS_SHARE)[:, :1], -1)
    bare = _blurred(values, weight, 0.8 * spacing_px)
    bare = bare + draws.between(*_GAP_NOISE) * draws.clouds(draws.between(0, 0.3) * spacing_px)
    batch.to_centre_px.masked_fill_(depth[:, None] > 0.2, FAR_PX)
    batch.graded &= (depth < -0.2) | (depth > 0.2)
    return torch.lerp(values, bare, (0.5 + depth / 0.4).clamp(0, 1))


def _without_cells(draws: Draws) -> Tensor:
    """A network that has seen only mosaics finds cones in noise."""
    slope = (draws.frequency + 0.01) ** -(draws.between(0, 1.7) * draws.chance(0.6))
    noise = draws.texture(slope * draws.low_pass(draws.between(0, 1.7) ** 2))
    return torch.where(draws.chance(0.3), torch.exp(0.5 * noise), noise)


def _blurred(values: Tensor, weight: Tensor, sigma_px: Tensor) -> Tensor:
    blur = gaussian_matrix(values.shape[-1], sigma_px.clamp(min=0.1))
    return blur @ (values * weight) @ blur.mT / (blur @ weight @ blur.mT).clamp(min=1e-6)
