"""The share of a detector's real errors that lie in the first places of the doubt walk.

"The first 5%" is as many places as 5% of the points. An error counts as shown if a place lies
within the scorer's tolerance of it, and as mended if the place's one key puts it right. Only the
scored part of an image counts, for places as for errors.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from benchmarks.cunefare import FOLDERS, load
from benchmarks.markdown import print_table
from ml.detection.card import ModelCard
from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detection
from ml.detection.starters import starter
from ml.doubt import Place, doubtful_places
from ml.points import Kind
from ml.samples import LabelledImage, Modality
from ml.scoring import counts, match, tolerance_px

SHARES = (0.05, 0.10)


class Walk:
    """One image's places, and what a grader would have to correct in it."""

    def __init__(self, image: LabelledImage, detection: Detection, card: ModelCard | None) -> None:
        found, shape = detection.points, image.shape
        matching = match(image.points, found, shape, region=image.region)
        self.false, self.missed_xy = matching.false, image.points.xy[matching.misses]
        self.errors_xy = np.concatenate([found.xy[self.false], self.missed_xy])
        self.tolerance_px = tolerance_px(image.points.xy, Kind.CONE)
        self.points = int(counts(found.xy, shape).sum())
        places = doubtful_places(found, shape, card=card, near_misses=detection.near_misses)
        scored = counts(_xy(places), shape)
        self.places = [one for one, kept in zip(places, scored, strict=True) if kept]

    def shown(self, first: int) -> int:
        distances, _ = KDTree(_xy(self.places[:first])).query(self.errors_xy)
        return int((distances <= self.tolerance_px).sum())

    def mended(self, first: int) -> int:
        places = self.places[:first]
        deleted = np.isin(self.false, [one.index for one in places if one.index is not None])
        added = KDTree(_xy([one for one in places if one.index is None]))
        distances, nearest = added.query(self.missed_xy)
        return int(deleted.sum()) + len(set(nearest[distances <= self.tolerance_px]))


def _xy(places: Sequence[Place]) -> NDArray[np.float64]:
    return np.reshape([(place.x, place.y) for place in places], (-1, 2))


def over_the_set(walks: Sequence[Walk], share: float) -> list[int]:
    """The riskiest places of all the images, so that a poor image is walked further."""
    ranked = sorted((-place.risk, n) for n, walk in enumerate(walks) for place in walk.places)
    first = ranked[: round(share * sum(walk.points for walk in walks))]
    return np.bincount([n for _, n in first], minlength=len(walks)).tolist()


def in_each_image(walks: Sequence[Walk], share: float) -> list[int]:
    return [round(share * walk.points) for walk in walks]


def share_shown(walks: Sequence[Walk], lengths: Sequence[int]) -> float:
    return sum(map(Walk.shown, walks, lengths)) / sum(len(walk.errors_xy) for walk in walks)


HEADING = [
    "Errors",
    *(f"{what}, {share:.0%}" for what in ("Set", "Set, mended", "Each image") for share in SHARES),
]


def cells(walks: Sequence[Walk]) -> list[str]:
    errors = sum(len(walk.errors_xy) for walk in walks)
    shares = [
        *(share_shown(walks, over_the_set(walks, share)) for share in SHARES),
        *(sum(map(Walk.mended, walks, over_the_set(walks, share))) / errors for share in SHARES),
        *(share_shown(walks, in_each_image(walks, share)) for share in SHARES),
    ]
    return [f"{errors:,}", *(f"{one:.0%}" for one in shares)]


def rows(modality: Modality) -> Iterator[list[str]]:
    images, model = load(modality, "validation"), starter(modality)
    for name, detector, card in (
        ("Starter model", model, model.card),
        ("Classical detector, geometry alone", ClassicalDetector(), None),
    ):
        yield [name, *cells([Walk(one, detector.detect(one.channels), card) for one in images])]


if __name__ == "__main__":
    for each, name in FOLDERS.items():
        print_table([name, *HEADING], rows(each))
