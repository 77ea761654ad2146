"""The doubt walk as a grader meets it: image by image, up to its stop.

An error counts as shown if a place lies within the scorer's tolerance of it, and as mended if the
place's one key puts it right.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from benchmarks.cunefare import FOLDERS, load
from benchmarks.markdown import print_table
from ml.detection.card import ModelCard
from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detection
from ml.detection.starters import starter
from ml.doubt.risk import WORTH_ASKING, Place, doubts_in
from ml.points import Kind
from ml.samples import LabelledImage
from ml.scoring import counts, match, tolerance_px

_RISKS = (WORTH_ASKING, 0.1, 0.2, 0.4, 1)
HEADING = ["Errors", "Places, of the points", "Shown", "Mended", "Left", "Said to be left"]


class Walk:
    """One image's places, and what a grader would have to correct in it."""

    def __init__(self, image: LabelledImage, detection: Detection, card: ModelCard | None) -> None:
        found, shape = detection.points, image.shape
        matching = match(image.points, found, shape, region=image.region)
        self.false, self.missed_xy = matching.false, image.points.xy[matching.misses]
        self.errors_xy = np.concatenate([found.xy[self.false], self.missed_xy])
        self.tolerance_px = tolerance_px(image.points.xy, Kind.CONE)
        self.points = int(counts(found.xy, shape).sum())
        self.doubts = doubts_in(found, shape, card=card, near_misses=detection.near_misses)

    def is_error(self, xy: NDArray[np.float64], index: NDArray[np.intp]) -> NDArray[np.bool_]:
        """For each place: whether its point is false or, with index -1, a cone is missing there."""
        is_missing = KDTree(self.missed_xy).query(xy)[0] <= self.tolerance_px
        return np.where(index >= 0, np.isin(index, self.false), is_missing)

    def shown(self, down_to_risk: float) -> int:
        places = [one for one in self.doubts.places if one.risk >= down_to_risk]
        distances, _ = KDTree(_xy(places)).query(self.errors_xy)
        return int((distances <= self.tolerance_px).sum())

    @property
    def mended(self) -> int:
        places = self.doubts.places
        deleted = np.isin(self.false, [one.index for one in places if one.index is not None])
        added = KDTree(_xy([one for one in places if one.index is None]))
        distances, nearest = added.query(self.missed_xy)
        return int(deleted.sum()) + len(set(nearest[distances <= self.tolerance_px]))


def _xy(places: Sequence[Place]) -> NDArray[np.float64]:
    return np.reshape([(place.x, place.y) for place in places], (-1, 2))


def share_asked(walks: Sequence[Walk]) -> float:
    return sum(len(walk.doubts.places) for walk in walks) / sum(walk.points for walk in walks)


def share_shown(walks: Sequence[Walk], within: float = 1) -> float:
    """By the riskiest places of all the images, as many as this share of the points at most."""
    risks = sorted((one.risk for walk in walks for one in walk.doubts.places), reverse=True)
    lowest = risks[: round(within * sum(walk.points for walk in walks))][-1]
    return sum(walk.shown(lowest) for walk in walks) / sum(len(walk.errors_xy) for walk in walks)


def cells(walks: Sequence[Walk]) -> list[str]:
    errors, mended = (
        sum(len(walk.errors_xy) for walk in walks),
        sum(walk.mended for walk in walks),
    )
    return [
        f"{errors:,}",
        f"{share_asked(walks):.1%}",
        f"{share_shown(walks):.0%}",
        f"{mended / errors:.0%}",
        f"{errors - mended:,}",
        f"{sum(walk.doubts.errors_elsewhere for walk in walks):,.0f}",
    ]


def calibration(walks: Sequence[Walk]) -> list[str]:
    """In each band of risk: the mean risk, and the share of its places that were errors."""
    risks, wrong = [], []
    for walk in walks:
        places = walk.doubts.places
        index = np.array([-1 if one.index is None else one.index for one in places], np.intp)
        risks += [one.risk for one in places]
        wrong += walk.is_error(_xy(places), index).tolist()
    risk, is_error = np.array(risks), np.array(wrong)
    bands = ((risk >= low) & (risk < high) for low, high in pairwise(_RISKS))
    return [f"{risk[band].mean():.0%}, {is_error[band].mean():.0%}" for band in bands]


def _walks() -> Iterator[tuple[str, list[Walk]]]:
    for modality, folder in FOLDERS.items():
        images, model = load(modality, "validation"), starter(modality)
        for name, detector, card in (
            ("starter model", model, model.card),
            ("classical, geometry alone", ClassicalDetector(), None),
        ):
            walks = [Walk(one, detector.detect(one.channels), card) for one in images]
            yield f"{folder}, {name}", walks


if __name__ == "__main__":
    each = dict(_walks())
    print_table(["", *HEADING], ([name, *cells(walks)] for name, walks in each.items()))
    print_table(
        ["Said, found", *(f"{low:.0%} to {high:.0%}" for low, high in pairwise(_RISKS))],
        ([name, *calibration(walks)] for name, walks in each.items()),
    )
