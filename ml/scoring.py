"""The one scoring protocol, after Cunefare et al. 2019, section 3.5. F1 and Dice are one number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.points import Kind, Points
from ml.regions import Region, Shape
from ml.samples import LabelledImage

TOLERANCE_IN_SPACINGS = 0.75
BORDER_PX = 7
WHOLE_IMAGE = Region()


@dataclass(frozen=True)
class Score:
    """One kind in one image. A rate is None where it would be 0 / 0."""

    true_positives: int
    false_positives: int
    false_negatives: int
    mean_distance_px: float | None = None

    @property
    def precision(self) -> float | None:
        return _share(self.true_positives, self.false_positives)

    @property
    def recall(self) -> float | None:
        return _share(self.true_positives, self.false_negatives)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.true_positives, self.errors)

    @property
    def errors(self) -> int:
        return self.false_positives + self.false_negatives


@dataclass(frozen=True, eq=False)
class Grading:
    """One person's points, with where they looked and for which kinds."""

    points: Points
    region: Region
    kinds: tuple[Kind, ...]

    def is_graded(self, shape: Shape, points: Points | None = None) -> NDArray[np.bool_]:
        """Whether each point, of these or of others, lies in the region and is of a graded kind."""
        points = self.points if points is None else points
        return _is_graded(points.xy, shape, self.region) & np.isin(points.kind, self.kinds)


@dataclass(frozen=True, eq=False)
class Matching:
    """Indices into the points as they were given. Those that do not count are in no list."""

    hits: NDArray[np.intp]  # rows of (true, found)
    misses: NDArray[np.intp]
    false: NDArray[np.intp]
    score: Score


@dataclass(frozen=True)
class Summary:
    """Rates are means over the images that have one. Counts and the distance are pooled."""

    images: int
    f1: float | None
    precision: float | None
    recall: float | None
    mean_distance_px: float | None
    true_positives: int
    false_positives: int
    false_negatives: int


def match(
    truth: Points,
    found: Points,
    shape: Shape,
    *,
    region: Region = WHOLE_IMAGE,
    kind: Kind = Kind.CONE,
) -> Matching:
    """Pairs first and trims afterwards, so that a pair astride an edge is nobody's error."""
    true_rows, found_rows = np.flatnonzero(truth.kind == kind), np.flatnonzero(found.kind == kind)
    true_xy, found_xy = truth.xy[true_rows], found.xy[found_rows]
    tolerance = tolerance_px(true_xy[_is_graded(true_xy, shape, region)], kind)
    claimants, claimed, distances = _pairs(true_xy, found_xy, tolerance)

    true_counts, found_counts = counts(true_xy, shape, region), counts(found_xy, shape, region)
    kept = true_counts[claimants] & found_counts[claimed]
    hits = np.column_stack([true_rows[claimants[kept]], found_rows[claimed[kept]]])
    true_counts[claimants] = found_counts[claimed] = False
    misses, false = true_rows[true_counts], found_rows[found_counts]
    distance_px = float(distances[kept].mean()) if kept.any() else None
    return Matching(hits, misses, false, Score(len(hits), len(false), len(misses), distance_px))


def score_image(
    truth: Points,
    found: Points,
    shape: Shape,
    *,
    region: Region = WHOLE_IMAGE,
    kind: Kind = Kind.CONE,
) -> Score:
    return match(truth, found, shape, region=region, kind=kind).score


def score_kinds(image: LabelledImage, found: Points) -> dict[Kind, Score]:
    """A score for each kind that was graded, and for no other."""
    return {
        kind: score_image(image.points, found, image.shape, region=image.region, kind=kind)
        for kind in image.kinds
    }


def score_second_grading(first: Grading, second: Grading, shape: Shape) -> dict[Kind, Score]:
    """Scores a second grader with the first as the truth, where and in what both of them graded.

    As in `match`, pairs are made before the second's region trims them.
    """
    first_counts, second_counts = (
        _is_graded(one.points.xy, shape, second.region) for one in (first, second)
    )
    scores = {}
    for kind in (kind for kind in first.kinds if kind in second.kinds):
        matching = match(first.points, second.points, shape, region=first.region, kind=kind)
        hits = first_counts[matching.hits[:, 0]] & second_counts[matching.hits[:, 1]]
        counted = (hits, second_counts[matching.false], first_counts[matching.misses])
        scores[kind] = Score(*(int(each.sum()) for each in counted))
    return scores


def summarise(scores: Iterable[Score]) -> Summary:
    scores = list(scores)
    hits = sum(score.true_positives for score in scores)
    distance_px = sum((score.mean_distance_px or 0) * score.true_positives for score in scores)
    return Summary(
        images=len(scores),
        f1=_mean(score.f1 for score in scores),
        precision=_mean(score.precision for score in scores),
        recall=_mean(score.recall for score in scores),
        mean_distance_px=distance_px / hits if hits else None,
        true_positives=hits,
        false_positives=sum(score.false_positives for score in scores),
        false_negatives=sum(score.false_negatives for score in scores),
    )


def summarise_kinds(images: Iterable[dict[Kind, Score]]) -> dict[Kind, Summary]:
    images = list(images)
    return {
        kind: summarise(scores[kind] for scores in images if kind in scores)
        for kind in Kind
        if any(kind in scores for scores in images)
    }


def f1_interval(scores: Sequence[Score], subjects: Sequence[str]) -> tuple[float, float] | None:
    """The mean F1's 95% bootstrap interval, or None with fewer than two subjects.

    Whole subjects are resampled, because the images of one subject are not independent.
    """
    rated = [(who, one.f1) for who, one in zip(subjects, scores, strict=True) if one.f1 is not None]
    names, subject = np.unique([who for who, _ in rated], return_inverse=True)
    if len(names) < 2:
        return None
    totals, images = np.bincount(subject, [f1 for _, f1 in rated]), np.bincount(subject)
    draws = np.random.default_rng(0).integers(len(names), size=(2000, len(names)))
    low, high = np.percentile(totals[draws].sum(axis=1) / images[draws].sum(axis=1), [2.5, 97.5])
    return float(low), float(high)


def tolerance_px(true_xy: NDArray[np.float64], kind: Kind) -> float:
    # A mark entered twice is not its own neighbour.
    distinct = np.unique(true_xy, axis=0)
    if len(distinct) < 2:
        return float(kind.traits.max_tolerance_px)
    spacing_px = np.median(KDTree(distinct).query(distinct, k=2)[0][:, 1])
    return float(min(TOLERANCE_IN_SPACINGS * spacing_px, kind.traits.max_tolerance_px))


def counts(
    xy: NDArray[np.float64], shape: Shape, region: Region = WHOLE_IMAGE
) -> NDArray[np.bool_]:
    """Whether each point is graded, and far enough from the image's edge to be scored."""
    far_corner = np.array(shape[::-1]) - BORDER_PX - 0.5
    inside = np.asarray(((xy > BORDER_PX - 0.5) & (xy < far_corner)).all(axis=1))
    return inside & _is_graded(xy, shape, region)


def _is_graded(xy: NDArray[np.float64], shape: Shape, region: Region) -> NDArray[np.bool_]:
    return np.ones(len(xy), bool) if region.is_whole else region.contains(xy, shape)


def _pairs(
    true_xy: NDArray[np.float64], found_xy: NDArray[np.float64], tolerance: float
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Each true point claims its nearest detection, and the nearest claimant wins."""
    distances, nearest = KDTree(found_xy).query(true_xy)
    claimants = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= tolerance)]
    claimed, first = np.unique(nearest[claimants], return_index=True)
    return claimants[first], claimed, distances[claimants[first]]


def _share(part: int, rest: int) -> float | None:
    return part / (part + rest) if part + rest else None


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
