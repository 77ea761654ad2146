"""The share of a detector's real errors that lie in the first places of the doubt walk.

"The first 5%" is as many places as 5% of the points that the image shows, image by image. An error
counts as shown if a place lies within the scorer's tolerance of it, and as mended if the place's
one key puts it right. Only the scored part of an image counts, for places as for errors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from benchmarks.cunefare import FOLDERS, load
from benchmarks.markdown import print_table
from benchmarks.models import starter
from ml.detection.card import ModelCard
from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detection
from ml.doubt import Place, doubtful_places
from ml.points import Kind, Points
from ml.samples import LabelledImage, Modality
from ml.scoring import counts, match, tolerance_px

SHARES = (0.05, 0.10)


class Errors:
    """What a grader would have to correct in one image."""

    def __init__(self, image: LabelledImage, found: Points) -> None:
        matching = match(image.points, found, image.shape, region=image.region)
        self.false, self.missed_xy = matching.false, image.points.xy[matching.misses]
        self.xy = np.concatenate([found.xy[self.false], self.missed_xy])
        self.tolerance_px = tolerance_px(image.points.xy, Kind.CONE)

    def shown(self, xy: NDArray[np.float64]) -> int:
        return int((KDTree(xy).query(self.xy)[0] <= self.tolerance_px).sum())

    def mended(self, places: Sequence[Place]) -> int:
        deleted = np.isin(self.false, [one.index for one in places if one.index is not None])
        distances, nearest = KDTree(_xy([one for one in places if one.index is None])).query(
            self.missed_xy
        )
        return int(deleted.sum()) + len(set(nearest[distances <= self.tolerance_px]))


def _xy(places: Sequence[Place]) -> NDArray[np.float64]:
    return np.reshape([(place.x, place.y) for place in places], (-1, 2))


@dataclass(frozen=True)
class Walk:
    """From each share of the places to a share of the errors."""

    errors: int
    shown: dict[float, float]
    mended: dict[float, float]
    by_chance: dict[float, float]

    @property
    def cells(self) -> list[str]:
        parts = (self.shown, self.mended, self.by_chance)
        return [str(self.errors), *(f"{one:.0%}" for part in parts for one in part.values())]


def measure(
    images: Sequence[LabelledImage], detections: Sequence[Detection], card: ModelCard | None
) -> Walk:
    total, tallies = 0, np.zeros((len(SHARES), 3))
    random = np.random.default_rng(0)
    for image, detection in zip(images, detections, strict=True):
        points, errors = detection.points, Errors(image, detection.points)
        walk = doubtful_places(points, image.shape, card=card, near_misses=detection.near_misses)
        walk = [one for one, kept in zip(walk, counts(_xy(walk), image.shape), strict=True) if kept]
        shuffled = random.permutation(points.xy[counts(points.xy, image.shape)])
        total += len(errors.xy)
        for tally, share in zip(tallies, SHARES, strict=True):
            first = round(share * len(shuffled))
            places = walk[:first]
            tally += (
                errors.shown(_xy(places)),
                errors.mended(places),
                errors.shown(shuffled[:first]),
            )
    return Walk(total, *(dict(zip(SHARES, one, strict=True)) for one in (tallies / total).T))


HEADING = [
    "Errors",
    *(f"{what}, {share:.0%}" for what in ("Shown", "Mended", "By chance") for share in SHARES),
]


def rows(modality: Modality) -> Iterator[list[str]]:
    images, model = load(modality, "validation"), starter(modality)
    proposed = [model.detect(image.channels) for image in images]
    yield ["Starter model", *measure(images, proposed, model.card).cells]
    yield ["Starter model, geometry alone", *measure(images, proposed, None).cells]
    proposed = [ClassicalDetector().detect(image.channels) for image in images]
    yield ["Classical detector, geometry alone", *measure(images, proposed, None).cells]


if __name__ == "__main__":
    for each, name in FOLDERS.items():
        print_table([name, *HEADING], rows(each))
