"""Whether two images share some retina, and where, from their cones. It takes a few ms a pair.

`align` pairs every cone of two images. This pairs a sample, and allows any scale.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.alignment.landmarks import Landmarks, Places, as_xy, unit_patterns
from ml.alignment.motion import Motion

MAX_TURN_DEG, MAX_SCALE = 12.0, 3.2
_MIN_COSINE, _MAX_SEEDS, _MIN_SEEDS = 0.4, 48, 3
# Two seeds agree if they moved alike, but for so many spacings and a share of their distance.
_SLACK_IN_SPACINGS, _SLACK_PER_PX = 0.6, 0.11
_SAMPLE, _FITTED, _ROUNDS = 400, 64, 2
_SAME_CONE_IN_SPACINGS, _MOSAIC_IN_SPACINGS = 0.3, 1.0
# By chance, a third of the cones have a partner that close.
_MIN_SHARE, _MIN_CONES = 0.55, 12
# Twice a coin's, since neighbours tend to have partners or to lack them together.
_SHARE_VARIANCE, _BINS_PER_SPACING = 0.5, 20


@dataclass(frozen=True, eq=False)
class Overlap:
    """Places that are the same in two images."""

    first: Places
    second: Places
    evidence: float  # in SDs of what unrelated images give

    def spread(self, count: int) -> tuple[Places, Places]:
        """At most so many of them, evenly from the top row to the bottom."""
        order = _spread(self.first, count)
        return self.first[order], self.second[order]


def cone_overlap(
    first: Landmarks,
    second: Landmarks,
    within: tuple[NDArray[np.bool_], NDArray[np.bool_]] | None = None,
) -> Overlap | None:
    """The best fit, to be judged by its evidence. `within` says which landmarks to start from."""
    source, target = _seeds(first, second, within)
    if len(source) < _MIN_SEEDS:
        return None
    motion = Motion.fitted(source, target)
    if not is_plausible(motion):
        return None
    low, high = second.tree.mins, second.tree.maxes
    mapped = as_xy(motion.rigid(first.cones))
    inside = np.flatnonzero(((mapped > low) & (mapped < high)).all(axis=1))
    sample = inside[_spread(first.cones[inside], _SAMPLE)]
    if len(sample) < _MIN_CONES:
        return None
    for rounds_left in reversed(range(_ROUNDS)):
        distance_px, partner = second.tree.query(as_xy(motion(first.cones[sample])))
        apart = distance_px / second.spacing_px[partner]
        is_same, is_in_mosaic = apart < _SAME_CONE_IN_SPACINGS, apart < _MOSAIC_IN_SPACINGS
        if is_same.sum() < _MIN_CONES:
            return None
        source, target = first.cones[sample[is_same]], second.cones[partner[is_same]]
        if rounds_left:
            some = _spread(source, _FITTED)
            motion = Motion.fitted(source[some], target[some])
    count, share = is_in_mosaic.sum(), is_same.sum() / is_in_mosaic.sum()
    if share < _MIN_SHARE:
        return None
    agreement = first.leaning[sample] * second.leaning[partner].conj() * np.sign(motion.turn)
    by_leaning = agreement.real[is_in_mosaic].sum() / np.sqrt(count / 2)
    by_share = (share - _lattice_share(second, partner[is_same])) / np.sqrt(_SHARE_VARIANCE / count)
    return Overlap(source, target, float(max(by_leaning, (by_leaning + by_share) / np.sqrt(2))))


def _lattice_share(mosaic: Landmarks, rows: NDArray[np.intp]) -> float:
    """How many of these cones coincide with others, when the mosaic slips by its best step.

    So many would have a partner in any unrelated mosaic with the same lattice.
    """
    near = mosaic.tree.query(as_xy(mosaic.cones[rows]), 7)[1][:, 1:]
    steps = (mosaic.cones[near] - mosaic.cones[rows, None]) / mosaic.spacing_px[rows, None]
    radius, side = round(_SAME_CONE_IN_SPACINGS * _BINS_PER_SPACING), 4 * _BINS_PER_SPACING
    x, y = np.rint(as_xy(steps.ravel()) * _BINS_PER_SPACING + side / 2).clip(0, side - 1).T
    counts = np.bincount((y * side + x).astype(int), minlength=side**2).reshape(side, side)
    disc = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius
    within = cv2.filter2D(counts.astype(np.float32), -1, disc.astype(np.float32))
    return float(within.max()) / len(rows)


def is_plausible(motion: Motion) -> bool:
    is_upright = abs(np.degrees(np.angle(motion.turn))) <= MAX_TURN_DEG
    return bool(is_upright and 1 / MAX_SCALE < abs(motion.turn) < MAX_SCALE)


def _spread(places: Places, count: int) -> NDArray[np.intp]:
    order = np.argsort(places.imag, kind="stable")
    return order[np.linspace(0, len(order) - 1, min(count, len(order))).round().astype(int)]


def _seeds(
    first: Landmarks, second: Landmarks, within: tuple[NDArray[np.bool_], NDArray[np.bool_]] | None
) -> tuple[Places, Places]:
    """The largest set of landmarks that look most like each other, and moved together."""
    these, those = within or (slice(None), slice(None))
    cosines = unit_patterns(first.patterns[these]) @ unit_patterns(second.patterns[those]).T
    if not cosines.size:
        return first.cones[:0], second.cones[:0]
    partner = cosines.argmax(axis=1)
    best = cosines[np.arange(len(partner)), partner]
    rows = np.argsort(-best, kind="stable")[:_MAX_SEEDS]
    rows = rows[best[rows] > _MIN_COSINE]
    rows = rows[np.unique(partner[rows], return_index=True)[1]]
    ours, theirs = first.chosen[these][rows], second.chosen[those][partner[rows]]
    source, target, spacing_px = first.cones[ours], second.cones[theirs], second.spacing_px[theirs]
    if len(rows) < _MIN_SEEDS:
        return source, target
    scales = np.sqrt(spacing_px / first.spacing_px[ours])
    expected = np.outer(scales, scales) * (source - source[:, None])
    slack_px = _SLACK_IN_SPACINGS * spacing_px + _SLACK_PER_PX * np.abs(expected)
    agree = np.abs(target - target[:, None] - expected) < slack_px
    kept = agree[(agree @ best[rows]).argmax()]
    kept = kept & (2 * agree[:, kept].sum(axis=1) > kept.sum() + 1)
    source, target = source[kept], target[kept]
    while len(source) > _MIN_SEEDS:
        surprise_px = Motion.fitted(source, target).surprise_px
        if surprise_px.max() < _SLACK_IN_SPACINGS * np.median(spacing_px[kept]):
            break
        source, target = (np.delete(each, surprise_px.argmax()) for each in (source, target))
    return source, target
