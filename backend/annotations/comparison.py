"""How one set of points differs from another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.points import Kind, Points
from ml.scoring import tolerance_px


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each point is in one group. Those that were paired appear as they are afterwards."""

    unchanged: Points
    added: Points
    removed: Points
    relabelled: Points
    moved: Points
    moved_from: NDArray[np.float64]

    @property
    def corrected_ids(self) -> list[int]:
        groups = (self.added, self.removed, self.relabelled, self.moved)
        return np.concatenate([group.ids for group in groups]).tolist()


def compare(before: Points, after: Points, *, same_ids: bool = False) -> Comparison:
    """Pairs points by id where one set was edited into the other, and otherwise by position."""
    if same_ids:
        _, old, new = np.intersect1d(before.ids, after.ids, return_indices=True)
    else:
        old, new = _mutually_nearest(before, after)
    relabelled = before.kind[old] != after.kind[new]
    moved = ~relabelled & (before.xy[old] != after.xy[new]).any(axis=1)
    return Comparison(
        unchanged=after[new[~relabelled & ~moved]],
        added=Points(np.delete(after.records, new)),
        removed=Points(np.delete(before.records, old)),
        relabelled=after[new[relabelled]],
        moved=after[new[moved]],
        moved_from=before.xy[old[moved]],
    )


def same_cell_px(points: Points) -> float:
    """Well under half the spacing, so that no place is this near to two cells."""
    return tolerance_px(points.xy, Kind.CONE) / 2


def _mutually_nearest(before: Points, after: Points) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    if not len(before) or not len(after):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    distance_px, forward = KDTree(after.xy).query(before.xy)
    _, backward = KDTree(before.xy).query(after.xy)
    mutual = backward[forward] == np.arange(len(before))
    old = np.flatnonzero(mutual & (distance_px <= tolerance_px(before.xy, Kind.CONE)))
    return old, forward[old]
