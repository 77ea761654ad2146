"""Which values of an image to show as black and as white, and its thumbnail."""

import io
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

THUMBNAIL_PX = 160
HISTOGRAM_BINS = 64
SHOWN_PERCENTILES = (0.1, 99.9)
_MAX_SAMPLED = 1_000_000


@dataclass(frozen=True)
class Contrast:
    lowest: float
    highest: float
    black: float
    white: float
    histogram: list[int]


def contrast_of(pixels: NDArray[Any]) -> Contrast:
    lowest, highest = float(pixels.min()), float(pixels.max())
    if highest == lowest:
        highest += max(1.0, abs(lowest))
    stride = ceil(sqrt(pixels.size / _MAX_SAMPLED))
    sample = pixels[::stride, ::stride].astype(np.float64)
    # Montages and registered frames are padded with their lowest value, which is not retina.
    retina = sample[sample > lowest]
    black, white = np.percentile(retina, SHOWN_PERCENTILES) if retina.size else (0, 0)
    if white <= black:
        black, white = lowest, highest
    histogram, _ = np.histogram(retina, HISTOGRAM_BINS, (lowest, highest))
    return Contrast(lowest, highest, float(black), float(white), histogram.tolist())


def thumbnail_png(overview: NDArray[Any], side_px: int = THUMBNAIL_PX) -> bytes:
    contrast = contrast_of(overview)
    share = (overview.astype(np.float64) - contrast.black) / (contrast.white - contrast.black)
    picture = PIL.Image.fromarray((share.clip(0, 1) * 255).round().astype(np.uint8))
    picture.thumbnail((side_px, side_px))
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()
