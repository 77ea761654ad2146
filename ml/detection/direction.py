"""Detectors read split detection from left to right, so one that runs up and down is transposed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ml.detection.interface import Detection
from ml.detection.modality import runs_vertically
from ml.points import Points
from ml.samples import Channels, LabelledImage


def in_any_direction(detect: Callable[[Channels], Detection], channels: Channels) -> Detection:
    if not runs_vertically(channels):
        return detect(channels)
    found = detect(_transposed(channels))
    return Detection(_swapped(found.points), _swapped(found.near_misses), found.region.transposed())


def left_to_right(image: LabelledImage) -> LabelledImage:
    if not runs_vertically(image.channels):
        return image
    channels, points = _transposed(image.channels), _swapped(image.points)
    return replace(image, channels=channels, points=points, region=image.region.transposed())


def _transposed(channels: Channels) -> Channels:
    return {modality: np.ascontiguousarray(pixels.T) for modality, pixels in channels.items()}


def _swapped(points: Points) -> Points:
    records = points.records.copy()
    records["xy"] = points.xy[:, ::-1]
    return Points(records)
