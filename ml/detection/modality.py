"""Tells confocal from split detection, and which way the latter runs, from the pixels alone.

A confocal cone is a bright spot, alike from every side. In split detection it is a slope from dark
to bright along one axis. Nothing here loads torch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.detection.intensity import Plane, blurred, evened, standardise, without_padding
from ml.detection.tiling import tiles
from ml.samples import Channels, Modality

_SAMPLE_PX, _SAMPLES, _SMALLEST_LEVEL_PX = 256, 3, 24
# A level with this many pixels counts half: the coarse ones hold too few cells to be sure of.
_HALF_SAY_PX = 2000
# These limits lie in the gap between the two modalities' training images.
_SURELY_SPOTS = 0.6
_SPLIT_FROM, _CONFOCAL_UP_TO, _FAINTEST_SPOTS = 0.17, 0.1, 0.15


@dataclass(frozen=True)
class Appearance:
    modality: Modality
    # Split detection whose cones are dark above or below, in place of left or right.
    is_vertical: bool = False


@dataclass(frozen=True)
class _Texture:
    spots: float  # the skew of the detail: positive for bright spots on a dark ground
    slopes: tuple[float, float]  # the size of the skew of its slope, along x and along y
    leaning: float  # from 1, where it changes only along x, to -1

    @property
    def is_vertical(self) -> bool:
        return bool(self.leaning + self.slopes[0] - self.slopes[1] < -0.1)


def recognise(pixels: NDArray[Any]) -> Appearance | None:
    """None where the pixels look like neither, as noise and dark-field images may."""
    texture = _texture(pixels, enough_spots=_SURELY_SPOTS)
    if texture is None:
        return None
    relief = (
        texture.slopes[texture.is_vertical] + abs(texture.leaning) - 0.5 * max(texture.spots, 0)
    )
    if relief > _SPLIT_FROM and texture.spots < _SURELY_SPOTS:
        return Appearance(Modality.SPLIT, texture.is_vertical)
    if texture.spots >= _SURELY_SPOTS or (
        relief < _CONFOCAL_UP_TO and texture.spots > _FAINTEST_SPOTS
    ):
        return Appearance(Modality.CONFOCAL)
    return None


def modality_seen_in(pixels: NDArray[Any]) -> Modality | None:
    seen = recognise(pixels)
    return seen.modality if seen else None


def contradiction(name: str, taken: Modality, seen: Modality | None) -> str | None:
    """A note for the user, if the pixels look like another modality than they are read as."""
    # The speckle of OCT is bright spots too.
    usual = Modality.CONFOCAL if taken is Modality.OCT else taken
    if seen in (None, usual) or taken is Modality.DARK_FIELD:
        return None
    return f"{name}: is read as {taken}, but its pixels look like {seen}."


def runs_vertically(channels: Channels) -> bool:
    """Whether there is a split-detector channel, and its cones are dark above or below."""
    texture = _texture(channels[Modality.SPLIT]) if Modality.SPLIT in channels else None
    return texture is not None and texture.is_vertical


def _texture(pixels: NDArray[Any], enough_spots: float = np.inf) -> _Texture | None:
    """Each measure at the scale that shows it best, since the cones' size is not yet known."""
    rows = []
    for plane in _samples(pixels):
        levels = []
        for level in _levels(plane):
            levels.append(level)
            if level[0] >= enough_spots:
                break
        if levels:
            spots, along_x, along_y, leaning, say = np.array(levels).T
            best = np.hypot(along_x, along_y).argmax()
            # The finest levels lean with the scanner's noise, and the coarser with the optics.
            leaning = np.average(leaning, weights=say * (0.1 + np.arange(len(say)) ** 1.5))
            rows.append((spots.max(), along_x[best], along_y[best], leaning))
    if not rows:
        return None
    spots, along_x, along_y, leaning = np.mean(rows, axis=0)
    return _Texture(spots, (along_x, along_y), leaning)


def _samples(pixels: NDArray[Any]) -> Iterator[Plane]:
    """A few parts that show retina, the central ones first."""
    height, width = pixels.shape
    parts = sorted(
        tiles((height, width), _SAMPLE_PX),
        key=lambda one: abs(one.top + one.bottom - height) + abs(one.left + one.right - width),
    )
    taken = 0
    for tile in parts:
        plane = without_padding(pixels[tile.window(0, (height, width))])
        if np.isfinite(plane).mean() > 0.9 or (tile is parts[-1] and not taken):
            yield plane
            if (taken := taken + 1) == _SAMPLES:
                return


def _levels(plane: Plane) -> Iterator[tuple[float, float, float, float, float]]:
    values = standardise(plane)
    while min(values.shape) >= _SMALLEST_LEVEL_PX:
        smooth = blurred(values, 1.0)
        detail = smooth - blurred(smooth, 1.25)
        along_x, along_y = (np.asarray(cv2.Sobel(detail, -1, *axis)) for axis in ((1, 0), (0, 1)))
        gain = (blurred(along_x**2 + along_y**2, 6) / 2 + 1e-12) ** -0.5
        along_x, along_y = along_x * gain, along_y * gain
        say = values.size / (values.size + _HALF_SAY_PX)
        yield (
            say * _skew(evened(detail, 6)),
            say * abs(_skew(along_x)),
            say * abs(_skew(along_y)),
            float(np.mean(along_x**2 - along_y**2)) / 2,
            say,
        )
        values = np.asarray(cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _skew(evened_values: NDArray[Any]) -> float:
    bounded = evened_values.clip(-3, 3)
    return float(np.mean(bounded * bounded * bounded))
