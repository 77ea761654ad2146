"""From a probability map to centres (the paper's section 3.4), and the search for its settings."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.morphology import local_maxima, reconstruction

from ml.points import Kind, Points, Source
from ml.samples import LabelledImage
from ml.scoring import score_image, summarise

SIGMAS_PX = {
    kind: (0.4, 0.7, 1.0, 1.3) if kind.traits.fills_gaps else (1.0, 1.5, 2.0, 2.5, 3.0, 4.0)
    for kind in Kind
}
DEPTHS = (0.0, 0.01, 0.03, 0.1)
THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# Weaker maxima are not even near misses.
_FLOOR = 0.1


class Localisation(NamedTuple):
    """The paper's sigma, H and T."""

    sigma_px: float
    depth: float
    threshold: float


def candidates(
    probability: NDArray[np.float32], kind: Kind, sigma_px: float, depth: float
) -> Points:
    """The centre of mass of each extended maximum, scored by its highest smoothed probability."""
    smooth = ndimage.gaussian_filter(probability.astype(np.float64), sigma_px)
    levelled = reconstruction(smooth - depth, smooth) if depth else smooth
    clusters, count = ndimage.label(local_maxima(levelled), np.ones((3, 3)))
    y, x = np.nonzero(clusters)
    cluster, scores = clusters[y, x] - 1, np.zeros(count)
    np.maximum.at(scores, cluster, smooth[y, x])
    xy = np.column_stack([np.bincount(cluster, along) / np.bincount(cluster) for along in (x, y)])
    points = Points.at(xy, kind=kind, source=Source.MODEL, score=np.minimum(scores, 1))
    return points[scores >= _FLOOR]


def search(
    images: Sequence[LabelledImage], probabilities: Sequence[NDArray[np.float32]], kind: Kind
) -> Localisation:
    """The combination with the highest mean Dice."""
    scores = defaultdict(list)
    for image, probability in zip(images, probabilities, strict=True):
        for sigma_px, depth in product(SIGMAS_PX[kind], DEPTHS):
            found = candidates(probability, kind, sigma_px, depth)
            for threshold in THRESHOLDS:
                kept = found[found.score >= threshold]
                scores[Localisation(sigma_px, depth, threshold)].append(
                    score_image(image.points, kept, image.shape, region=image.region, kind=kind)
                )
    return max(scores, key=lambda one: (summarise(scores[one]).f1 or 0, -abs(one.threshold - 0.5)))
