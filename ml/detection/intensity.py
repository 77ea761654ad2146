"""Which pixels show retina, and their values on a common scale. NaN stands for no data."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.padding import padding

Plane = NDArray[np.float32]

_DETAIL_PX = 15
_ILLUMINATION_PX = 16
_NOISE_WINDOW_PX = 63
_NOISE_Z_SCORE = 5.5
_WIDE_BLUR_PX = 5


def without_padding(pixels: NDArray[Any]) -> Plane:
    return np.where(padding(pixels), np.float32(np.nan), pixels.astype(np.float32))


def standardise(plane: Plane) -> Plane:
    """Mean 0 and standard deviation 1, which undoes any offset and gain. NaN becomes 0."""
    known = np.isfinite(plane)
    mean, deviation = (value.item() for value in cv2.meanStdDev(plane, mask=known.view(np.uint8)))
    return np.where(known, (plane - mean) / (deviation or 1.0), np.float32(0))


def flattened(plane: Plane) -> Plane:
    """Less its uneven illumination, so that the rim of the padding is no step. NaN becomes 0."""
    values, known = standardise(plane), np.isfinite(plane).astype(np.float32)
    total, weight = (blurred(one, _ILLUMINATION_PX) for one in (values, known))
    return np.asarray((values - total / np.maximum(weight, 1e-6)) * known, np.float32)


def ranked(plane: Plane) -> Plane:
    """Each value's rank among its surroundings', so that bright speckle counts for no more."""
    values = flattened(plane)
    ranks = np.searchsorted(np.sort(values, None), values).astype(np.float32)
    return np.where(np.isfinite(plane), ranks, plane)


def blurred(values: Plane, sigma_px: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma_px), np.float32)


def roughly_blurred(values: Plane, sigma_px: float) -> Plane:
    """A wide blur, made on a smaller copy: for an image's statistics, not for finding centres."""
    if sigma_px < _WIDE_BLUR_PX:
        return blurred(values, sigma_px)
    (height, width), step = values.shape, int(sigma_px / 2.5)
    whole = cv2.copyMakeBorder(values, 0, -height % step, 0, -width % step, cv2.BORDER_REFLECT)
    small = cv2.resize(whole, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    # Shrinking and enlarging blur too.
    rest = blurred(np.asarray(small), ((sigma_px / step) ** 2 - 0.25) ** 0.5)
    return np.asarray(cv2.resize(rest, whole.shape[::-1]), np.float32)[:height, :width]


def evened(
    values: Plane, sigma_px: float, blur: Callable[[Plane, float], Plane] = blurred
) -> Plane:
    """Unit variance in every neighbourhood, for values whose local mean is 0."""
    power = blur(values * values, sigma_px)
    return values / np.sqrt(power + 0.01 * power.mean() + 1e-12)


def has_structure(plane: Plane) -> NDArray[np.bool_]:
    """False in padding, and wherever neighbouring pixels are no more alike than in white noise."""
    known = np.isfinite(plane)
    values, weight = standardise(plane), known.astype(np.float32)
    detail = (values - _box(values, _DETAIL_PX) / np.maximum(_box(weight, _DETAIL_PX), 1)) * weight
    products = np.zeros_like(detail)
    products[1:, 1:] = detail[1:, 1:] * (detail[:-1, 1:] + detail[1:, :-1])
    # Over n pixels of white noise, their sum has a variance of 2 n times the power squared.
    pixels = _box(weight, _NOISE_WINDOW_PX)
    likeness = _box(products, _NOISE_WINDOW_PX) * np.sqrt(np.maximum(pixels, 0) / 2)
    return known & (likeness > _NOISE_Z_SCORE * _box(detail * detail, _NOISE_WINDOW_PX) + 1e-6)


def resampled(plane: Plane, zoom: float) -> Plane:
    """Edges stay edges: pixel x becomes (x + 0.5) * new width / width - 0.5."""
    height, width = plane.shape
    size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
    if size == (width, height):
        return plane
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(plane, size, interpolation=method), np.float32)


def _box(plane: NDArray[Any], side_px: int) -> NDArray[Any]:
    size = (side_px, side_px)
    return cv2.boxFilter(plane, -1, size, normalize=False, borderType=cv2.BORDER_CONSTANT)
