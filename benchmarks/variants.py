"""Labelled images as other instruments and other labs would have saved them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import log
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.detection.interface import Detector
from ml.points import Points
from ml.regions import Region
from ml.samples import LabelledImage
from ml.scoring import Score, score_image

Pixels = NDArray[Any]
_RAMP_ZOOMS, _RAMP_ROWS, _RAMP_COLUMNS = (0.7, 2.1), 2, 6


def with_pixels(image: LabelledImage, change: Callable[[Pixels], Pixels]) -> LabelledImage:
    return replace(image, channels={one: change(pixels) for one, pixels in image.channels.items()})


def resampled(image: LabelledImage, zoom: float) -> LabelledImage:
    size = np.array(image.shape[::-1])
    new_size = np.rint(size * zoom).astype(int)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    image = with_pixels(image, lambda pixels: cv2.resize(pixels, new_size, interpolation=method))
    return replace(image, points=Points.at((image.points.xy + 0.5) * new_size / size - 0.5))


def scores_carried_back(
    detector: Detector, images: Sequence[LabelledImage], zoom: float
) -> list[Score]:
    """Found in a resampled image and scored in the original, where the very same cones count."""
    scores = []
    for image in images:
        changed = resampled(image, zoom)
        shrink = np.divide(image.shape, changed.shape)[::-1]
        xy = (detector.detect(changed.channels).points.xy + 0.5) * shrink - 0.5
        scores.append(score_image(image.points, Points.at(xy), image.shape))
    return scores


def sixteen_bit(image: LabelledImage) -> LabelledImage:
    return with_pixels(image, lambda pixels: pixels.astype(np.uint16) * 40 + 30_000)


def logarithmic(image: LabelledImage) -> LabelledImage:
    return with_pixels(image, lambda pixels: np.rint(np.log(pixels + 1.0) * 45.9).astype(np.uint8))


def inverted(image: LabelledImage) -> LabelledImage:
    return with_pixels(image, lambda pixels: 255 - pixels)


def transposed(image: LabelledImage) -> LabelledImage:
    turned = with_pixels(image, lambda pixels: np.ascontiguousarray(pixels.T))
    return replace(turned, points=Points.at(image.points.xy[:, ::-1]))


def partly_graded(image: LabelledImage, share: float, random: np.random.Generator) -> LabelledImage:
    """Only a rectangle with this share of the area keeps its marks."""
    size = np.array(image.shape[::-1])
    left, top = corner = random.uniform(0, size * (1 - share**0.5)) - 0.5
    right, bottom = corner + size * share**0.5
    region = Region(graded=(((left, top), (right, top), (right, bottom), (left, bottom)),))
    inside = region.contains(image.points.xy, image.shape)
    return replace(image, points=image.points[inside], region=region)


def ramp_scores(detector: Detector, images: Sequence[LabelledImage]) -> list[Score]:
    """Twelve images at a time are bent into a fan on black, whose scale triples along its length.

    The points are carried back, so that the very same cones count as in the images themselves.
    """
    side = min(min(image.shape) for image in images)
    low, high = _RAMP_ZOOMS
    # The complex exponential keeps cones round while it changes their size.
    length = _RAMP_COLUMNS * side / log(high / low)
    start, reach = 0.9 * low * length - 1j * high * side, high * side * _RAMP_ROWS
    y, x = np.mgrid[: int(reach), : int(high * length - start.real)]

    def unbent(xy: NDArray[np.complex128]) -> NDArray[np.complex128]:
        return length * np.log((xy + start) / (low * length)) + 1j * side

    sources = unbent(x + 1j * y).astype(np.complex64)
    scores, count = [], _RAMP_ROWS * _RAMP_COLUMNS
    for first in range(0, len(images) - count + 1, count):
        parts = images[first : first + count]
        (modality,) = parts[0].channels
        squares = [part.channels[modality][:side, :side] for part in parts]
        flat = np.block([squares[n : n + _RAMP_COLUMNS] for n in range(0, count, _RAMP_COLUMNS)])
        fan = cv2.remap(flat, sources.real.copy(), sources.imag.copy(), cv2.INTER_CUBIC)
        found = unbent(detector.detect({modality: fan}).points.xy @ [1, 1j])
        for index, part in enumerate(parts):
            row, column = divmod(index, _RAMP_COLUMNS)
            xy = np.column_stack([found.real - column * side, found.imag - row * side])
            scores.append(score_image(part.points, Points.at(xy), (side, side)))
    return scores
