"""The spacing of a mosaic in each tile of an image, from Yellott's ring in the tile's spectrum."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from ml.detection.intensity import Plane, evened, flattened, ranked, without_padding
from ml.detection.tiling import Tile

_SPACINGS_PX = np.geomspace(3.5, 64, 100)
_MARGIN_PX, _NEIGHBOURS_SIGMA_PX = 24, 150.0
# The floor is estimated, and what is left of it would outweigh the ring.
_NOISE_FLOORS = 1.3


def spacings_px(
    pixels: NDArray[Any], parts: Sequence[Tile], *, speckled: bool = False
) -> list[float]:
    """A tile's neighbours have a say, so that a vessel or a lesion does not set its scale."""
    shape = (pixels.shape[0], pixels.shape[1])
    planes = (without_padding(pixels[tile.window(_MARGIN_PX, shape)]) for tile in parts)
    profiles = np.array([_profile(plane, speckled) for plane in planes])
    centres = np.array([(tile.left + tile.right, tile.top + tile.bottom) for tile in parts]) / 2
    found = []
    for centre in centres:
        say = np.exp(-0.5 * ((centres - centre) ** 2).sum(1) / _NEIGHBOURS_SIGMA_PX**2)
        found.append(float(_SPACINGS_PX[np.argmax(say @ profiles)]))
    return found


def _profile(plane: Plane, speckled: bool) -> NDArray[np.float64]:
    """How strongly each spacing shows, from 0 to the share of the plane that has data."""
    height, width = plane.shape
    window = np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1]) ** 0.5
    side = cv2.getOptimalDFTSize(max(height, width, 128))
    power = (
        np.abs(
            np.fft.rfft2(
                evened(flattened(ranked(plane) if speckled else plane), 8) * window, (side, side)
            )
        )
        ** 2
    )
    radius = np.rint(side * np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)))
    rings = radius.astype(np.intp).ravel()
    radial = (np.bincount(rings, power.ravel()) / np.bincount(rings))[: side // 2]
    frequency = np.arange(len(radial)) / side
    above_noise = radial - _NOISE_FLOORS * np.median(radial[-len(radial) // 5 :])
    # Uneven reflectance falls off as the frequency squared, and the ring is where that ends.
    # Speckle is finer than the cells, and would win if the tilt were as steep.
    tilted = np.interp(1 / _SPACINGS_PX, frequency, above_noise * frequency ** (3 - speckled))
    smooth = gaussian_filter1d(tilted, 3, mode="constant").clip(0)
    return np.isfinite(plane).mean() * smooth / (smooth.max() or 1)
