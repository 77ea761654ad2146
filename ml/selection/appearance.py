"""A few numbers that are alike for images that look alike, whatever their brightness."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from ml.samples import Channels, Modality, shape_of

WINDOW_PX = 256
# In cycles per pixel: from uneven illumination, through cones and rods, to noise.
_BAND_EDGES = np.geomspace(1 / 64, 1 / 2, 9)


def window(channels: Channels) -> Channels:
    """A part that stands for the image, so that looking at a montage costs no more than a frame."""
    height, width = shape_of(channels)
    # The centre comes first, and wins unless another part has less padding.
    shares = (0.5, 0.3, 0.7, 0.1, 0.9)
    tops, lefts = (
        [int(max(0, size - WINDOW_PX) * at) for at in shares] for size in (height, width)
    )
    parts = [np.s_[y : y + WINDOW_PX, x : x + WINDOW_PX] for y, x in product(tops, lefts)]
    pixels = _leading(channels)
    best = max(parts, key=lambda part: round(_textured_share(pixels[part]), 1))
    return {modality: pixels[best] for modality, pixels in channels.items()}


def appearance(channels: Channels) -> NDArray[np.float64]:
    """How contrast is shared among spatial frequencies, and the shape of the histogram."""
    pixels = np.nan_to_num(_leading(channels).astype(np.float64), posinf=0, neginf=0)
    pixels = (pixels - pixels.mean()) / (pixels.std() or 1)
    height, width = pixels.shape
    power = np.abs(fft.rfft2(pixels * np.outer(np.hanning(height), np.hanning(width)))) ** 2
    frequency = np.hypot(fft.fftfreq(height)[:, None], fft.rfftfreq(width))
    bands = np.histogram(frequency, _BAND_EDGES, weights=power)[0]
    return np.r_[np.log(bands / (bands.sum() or 1) + 1e-4), np.percentile(pixels, [5, 50, 95])]


def _leading(channels: Channels) -> NDArray[Any]:
    return next(channels[modality] for modality in Modality if modality in channels)


def _textured_share(pixels: NDArray[Any]) -> float:
    rows = pixels[::8]
    return np.count_nonzero(rows[:, 1:] != rows[:, :-1]) / rows.size
