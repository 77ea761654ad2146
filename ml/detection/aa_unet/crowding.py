"""Marks down the doubtful peaks that sit between cones, where there are enough to be rods.

The U-Net sees a few cones at a time, so it cannot tell that an image is full of such spots.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

# The mosaic is set by the peaks with this share of the usual score in their square, which is lower
# where the image is poor. The others, from the lowest score up, are evidence of rods.
_SURE_SHARE, _SQUARE_PX, _SPOT_SCORE = 0.8, 32, 0.1
_NEIGHBOURS, _NEAR_CONES = 3, 100
# A peak's room is its distance to three sure cones, over theirs to each other: 1 for a cone's own
# place, and 0.6 to 0.75 between cones.
_CONE_ROOM, _ROD_ROOM = 1.0, 0.8
# With this many crowded peaks for each cone, a crowded peak loses this share of its score.
_FULL_ROD_SHARE, _MAX_LOSS = 0.08, 0.8
# Rods show only in sharp images. Where the usual score is lower, a weak peak is a blurred cone.
_POOR_SCORE, _SHARP_SCORE = 0.5, 0.65
# Among many rods, the spacing net can read a mosaic far finer than its plainest peaks show.
_PLAIN_SHARE, _MIN_PLAIN, _MISREAD_BY = 0.9, 20, 1.3


def coarser_spacing_px(
    xy: NDArray[np.float64], scores: NDArray[np.float32], read_px: NDArray[np.float32]
) -> float | None:
    """The spacing of the plainest peaks, if it is well above the one at which they were read."""
    is_plain = scores * np.sum(scores**2) >= _PLAIN_SHARE * np.sum(scores**3)
    if is_plain.sum() < _MIN_PLAIN:
        return None
    nearest_px = KDTree(xy[is_plain], balanced_tree=False).query(xy[is_plain], k=2)[0][:, 1]
    is_misread = np.median(nearest_px / read_px[is_plain]) > _MISREAD_BY
    return float(np.median(nearest_px)) if is_misread else None


def discounted(xy: NDArray[np.float64], scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """The peaks' scores, given their places at the U-Net's own scale."""
    square = np.unique(xy // _SQUARE_PX @ [1, 1j], return_inverse=True)[1]
    usual = np.bincount(square, scores**3) / np.bincount(square, scores**2)
    is_sure = scores >= _SURE_SHARE * usual[square]
    sure, weak = xy[is_sure], ~is_sure & (scores > _SPOT_SCORE)
    if len(sure) < _NEAR_CONES // 4 or weak.sum() < 3:
        return scores
    tree = KDTree(sure, balanced_tree=False)
    distance_px, near = tree.query(xy[weak], k=min(_NEAR_CONES, len(sure)))
    six = sure[near[:, : 2 * _NEIGHBOURS]]
    usual_px = np.median(tree.query(six, k=_NEIGHBOURS + 1)[0][..., 1:].mean(axis=2), axis=1)
    room = distance_px[:, :_NEIGHBOURS].mean(axis=1) / usual_px
    crowded = np.interp(room, (_ROD_ROOM, _CONE_ROOM), (1, 0))
    spots = KDTree(xy[weak][crowded > 0.5])
    share = spots.query_ball_point(xy[weak], distance_px[:, -1], return_length=True) / near.shape[1]
    sharp = np.interp(usual[square[weak]], (_POOR_SCORE, _SHARP_SCORE), (0, 1))
    lowered = scores.copy()
    lowered[weak] *= 1 - _MAX_LOSS * crowded * sharp * np.minimum(share / _FULL_ROD_SHARE, 1)
    return lowered
