"""Following cones through real repeat visits.

python -m benchmarks.tracking [visits] [losses] [sift] [sizes]
"""

import csv
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from benchmarks.cunefare import REAL_DATA
from benchmarks.markdown import print_table
from ml.alignment.seeds import Floats
from ml.cells import local_spacing_px
from ml.detection.intensity import blurred
from ml.detection.starters import starter
from ml.images.read import read_image
from ml.names import parse_name
from ml.samples import Modality
from ml.tracking.change import is_lost, states_by_visit
from ml.tracking.follow import MarkedImage, Patch, State, follow
from ml.tracking.pairing import pairs_of

VISITS = REAL_DATA / "repeat-visits"
SUBJECTS = ("20076R", "20053R")
_LOST_SHARE, _ERASED_IN_SPACINGS = 0.05, 0.48
_SAME_CONE_PX = 4


def paths_of(subject: str) -> list[Path]:
    return sorted((VISITS / subject).rglob("*.tif"), key=lambda path: (day_of(path), path.name))


def one_a_day(subject: str) -> list[Path]:
    return list({day_of(path): path for path in paths_of(subject)}.values())


def day_of(path: Path) -> int:
    day = parse_name(path.name).visit
    assert day
    return day.toordinal()


def detected(pixels: NDArray[Any], day: int | None) -> MarkedImage:
    channels = {Modality.CONFOCAL: pixels}
    found = starter(Modality.CONFOCAL).detect(channels)
    return MarkedImage(found.points, found.region, [*channels], lambda: channels, day)


@cache
def marked(path: Path) -> MarkedImage:
    return detected(read_image(path), day_of(path))


def states_of(patch: Patch, images: Sequence[MarkedImage]) -> NDArray[np.uint8]:
    return states_by_visit(patch, {number: images[number].visit or 0 for number in patch.images})


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def authors_agreement(paths: Sequence[Path], patch: Patch) -> float:
    """The share of the authors' sightings that fall on the cone that most of theirs do."""
    numbers = {path.relative_to(VISITS).as_posix(): n for n, path in enumerate(paths)}
    cells = defaultdict(list)
    with (VISITS / "same_cones.csv").open() as file:
        for row in csv.DictReader(file):
            if one := patch.images.get(numbers.get(row["image"], -1)):
                apart = one.xy - [float(row["x"]) - 1, float(row["y"]) - 1]
                cells[row["master_id"]].append(np.linalg.norm(apart, axis=1).argmin())
    repeated = [each for each in cells.values() if len(each) > 1]
    return sum(Counter(each).most_common(1)[0][1] for each in repeated) / sum(map(len, repeated))


def visits() -> None:
    def row(subject: str) -> list[str]:
        paths = paths_of(subject)
        images, finding_s = timed(lambda: [marked(path) for path in paths])
        other = next(one for one in SUBJECTS if one != subject)
        mirror = detected(np.fliplr(read_image(paths[0])), 0)
        (patch, *_), following_s = timed(
            lambda: follow([*images, marked(paths_of(other)[0]), mirror])
        )
        states = states_of(patch, [*images, mirror, mirror])
        each = np.array([one.state for one in patch.images.values()])
        days = [*{images[n].visit: row for n, row in zip(patch.images, each, strict=True)}.values()]
        counts = (
            np.array(days)[:, (np.array(days) >= State.NOT_SEEN).all(axis=0)] == State.SEEN
        ).sum(1)
        judged = ((states >= State.NOT_SEEN).sum(axis=0) > 2).sum()
        return [
            subject,
            f"{sum(n < len(images) for n in patch.images)} of {len(images)}",
            f"{sum(n >= len(images) for n in patch.images)} of 2",
            f"{authors_agreement(paths, patch):.1%}",
            f"{(each == State.NOT_SEEN).sum() / (each >= State.NOT_SEEN).sum():.1%}",
            f"{counts.std(ddof=1) / counts.mean():.1%}",
            f"{is_lost(states).sum() / judged:.2%}" if judged else "",
            f"{finding_s:.0f} + {following_s:.0f} s",
        ]

    heading = ["Subject", "Aligned", "Strangers aligned", "Authors' ids kept", "Not seen", "CoV"]
    print_table([*heading, "Called lost", "Finding + following"], map(row, SUBJECTS))


def erased(pixels: NDArray[Any], xy: Floats, spacing_px: Floats) -> NDArray[Any]:
    """With these cones painted over in the grey that lies between the cones, and fresh noise."""
    values, mask = pixels.astype(np.float32), np.zeros(pixels.shape, np.float32)
    for centre, radius in zip(np.rint(xy), np.rint(_ERASED_IN_SPACINGS * spacing_px), strict=True):
        cv2.circle(mask, tuple(map(int, centre)), int(radius), (1,), -1)
    side = round(float(np.median(spacing_px)))
    between = blurred(cv2.erode(blurred(values, 1), np.ones((side, side))), side / 3)
    grain = 0.5 * np.std((values - blurred(values, 1))[pixels > 0])
    between += np.random.default_rng(0).normal(0, grain, pixels.shape)
    mask = blurred(mask, 0.8) * (pixels > 0)
    return np.asarray((values + mask * (between - values)).clip(0).astype(pixels.dtype))


def losses() -> None:
    def trial(paths: Sequence[Path], in_a_patch: bool) -> tuple[float, float, float]:
        (before,) = follow(images := [marked(path) for path in paths])
        is_judged = (states_of(before, images) >= State.NOT_SEEN).all(axis=0)
        cones = np.flatnonzero(is_judged & (before.images[0].state == State.SEEN))
        apart = np.linalg.norm(before.xy[cones] - np.median(before.xy[cones], axis=0), axis=1)
        order = apart.argsort() if in_a_patch else np.random.default_rng(0).permutation(len(cones))
        gone = cones[order[: round(_LOST_SHARE * len(cones))]]
        for number in (1, 2):
            xy = before.images[number].xy
            pixels = erased(read_image(paths[number]), xy[gone], local_spacing_px(xy)[gone])
            images[number] = detected(pixels, images[number].visit)
        (after,) = follow(images)
        states = states_of(after, images)
        distance_px, cell = KDTree(after.images[0].xy).query(before.images[0].xy[gone])
        is_known, lost = distance_px < _SAME_CONE_PX, is_lost(states)
        false = lost.sum() - (is_known & lost[cell]).sum()
        missed = is_known & (states[1, cell] == State.NOT_SEEN)
        return missed.mean(), (is_known & lost[cell]).mean(), false / len(cones)

    def row(name: str, in_a_patch: bool) -> list[str]:
        days = one_a_day(SUBJECTS[0])
        missed, lost, false = np.mean([trial(days[n::7], in_a_patch) for n in range(7)], axis=0)
        return [name, f"{missed:.1%}", f"{lost:.1%}", f"{false:.2%}"]

    heading = ["5% of the cones erased", "Not seen next time", "Called lost", "Others called lost"]
    print_table(heading, [row("Scattered", False), row("In a patch", True)])


def sift_pairs(first: Path, second: Path) -> int:
    """The matches that agree on one affine map."""
    finder = cv2.SIFT.create()
    grey = (
        cv2.normalize(read_image(one), np.empty(0), 0, 255, cv2.NORM_MINMAX)
        for one in (first, second)
    )
    (ours, described), (theirs, others) = (
        finder.detectAndCompute(one.astype(np.uint8), None) for one in grey
    )
    two_best = cv2.BFMatcher().knnMatch(described, others, k=2)
    clear = [best for best, rival in two_best if best.distance < 0.8 * rival.distance]
    if len(clear) < 3:
        return 0
    ends = np.array([(ours[one.queryIdx].pt, theirs[one.trainIdx].pt) for one in clear], np.float32)
    _, fits = cv2.estimateAffine2D(
        ends[:, 0].copy(), ends[:, 1].copy(), ransacReprojThreshold=_SAME_CONE_PX
    )
    return int(fits.sum())


def sift() -> None:
    days = one_a_day(SUBJECTS[0])[::3]
    pairs = list(combinations(days, 2))
    cones = {path: marked(path).cones.xy for path in days}

    def by_cones(first: Path, second: Path) -> int:
        found = pairs_of(cones[first], cones[second])
        return 0 if found is None else len(found)

    def row(name: str, match: Callable[[Path, Path], int]) -> list[str]:
        counts, seconds = timed(lambda: np.array([match(*pair) for pair in pairs]))
        aligned = f"{(counts >= 15).sum()} of {len(pairs)}"
        return [name, aligned, f"{np.median(counts):,.0f}", f"{seconds / len(pairs):.2f} s"]

    heading = ["Method", "Pairs of days with 15 matches", "Median matches", "Time a pair"]
    print_table(heading, [row("By the cones", by_cones), row("SIFT", sift_pairs)])


def sizes() -> None:
    def row(side: int) -> list[str]:
        rng = np.random.default_rng(side)
        rows, columns = np.indices((side, side)).reshape(2, -1)
        first = 8 * np.column_stack([columns + rows % 2 / 2, 0.87 * rows]) + rng.normal(
            0, 1, (side**2, 2)
        )
        bent = first + 4 * np.sin(first[:, ::-1] / 60) + 0.01 * first[:, ::-1] * [1, -1] + 50
        kept = np.flatnonzero(rng.random(len(first)) > 0.05)
        second = bent[kept] + rng.normal(0, 0.4, (len(kept), 2))
        pairs, seconds = timed(lambda: pairs_of(first, second))
        right = (pairs[:, 0] == kept[pairs[:, 1]]).sum()
        return [
            f"{len(first):,}",
            f"{right / len(kept):.1%}",
            str(len(pairs) - right),
            f"{seconds:.1f} s",
        ]

    print_table(["Simulated cones", "Paired", "Wrongly", "Time"], map(row, (56, 142, 448)))


PARTS = {part.__name__: part for part in (visits, losses, sift, sizes)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
