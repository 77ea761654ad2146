"""Chooses each kind's threshold on images with checked marks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ml.detection.aa_unet.inference import Finder
from ml.detection.aa_unet.network import Networks
from ml.detection.card import ModelCard
from ml.detection.tiling import Tile, origin
from ml.points import Kind, Points
from ml.samples import LabelledImage
from ml.scoring import score_image

USUAL_THRESHOLD = 0.3
_THRESHOLDS = np.linspace(0.125, 0.6, 20)
_MAX_IMAGES, _MAX_PX = 40, 1024
# A few images tell little: a threshold 0.1 from the usual one must save this many errors.
_ERRORS_TO_MOVE = 3.0
# False marks and misses cancel in a count. What is left of them, beyond this share of the cells,
# is an error in a density, and costs this much again.
_TRUE_COUNT_WITHIN, _COUNT_WEIGHT = 0.01, 0.5


def tuned(
    networks: Networks, card: ModelCard, images: Sequence[LabelledImage], at_most: int = _MAX_IMAGES
) -> ModelCard:
    marked = [image for image in images if len(image.points)]
    sample = marked[:: len(marked) // (at_most + 1) + 1]
    finder = Finder(networks, card)
    found = [_candidates(finder, image) for image in sample]
    return card.replace(thresholds=tuple(_threshold(found, kind) for kind in card.kinds))


def _candidates(finder: Finder, image: LabelledImage) -> tuple[LabelledImage, Points]:
    """Of a montage, only the part around its middle mark."""
    x, y = image.points.xy[len(image.points) // 2].astype(int)
    window = Tile(y, y, x, x).window(_MAX_PX // 2, image.shape)
    found = finder.candidates({one: pixels[window] for one, pixels in image.channels.items()})
    found.xy[:] += origin(window)
    part = Tile(window[0].start, window[0].stop, window[1].start, window[1].stop)
    marks = image.points[part.holds(image.points.xy)]
    return replace(image, points=marks), found


def _threshold(found: Sequence[tuple[LabelledImage, Points]], kind: Kind) -> float:
    tallies = np.zeros((len(_THRESHOLDS), 3))
    for image, points in found:
        for tally, threshold in zip(
            tallies, _THRESHOLDS if kind in image.kinds else (), strict=False
        ):
            kept = points[points.score >= threshold]
            score = score_image(image.points, kept, image.shape, region=image.region, kind=kind)
            tally += score.true_positives, score.false_positives, score.false_negatives
    hits, false, missed = tallies.T
    errors = false + missed
    miscount = (np.abs(false - missed) - _TRUE_COUNT_WITHIN * (hits + missed)).clip(0)
    reluctance = _ERRORS_TO_MOVE * ((_THRESHOLDS - USUAL_THRESHOLD) / 0.1) ** 2
    cost = gaussian_filter1d(errors, 1, mode="nearest") + reluctance + _COUNT_WEIGHT * miscount
    # Cones score lower in poorer images, so of the thresholds within one standard error of the
    # best, and whose count is as true, the lowest is the safest.
    best = cost.argmin()
    lowest = np.argmax((cost <= cost[best] + np.sqrt(errors.min())) & (miscount <= miscount[best]))
    return round(float(_THRESHOLDS[lowest]), 3)
