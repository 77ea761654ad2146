"""How one set of points differs from another."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np
from django.db.models import F
from numpy.typing import NDArray
from scipy.spatial import KDTree

from backend.annotations.models import Origin, Proposal, Version
from backend.imaging.models import Image
from ml.points import Kind, Points
from ml.scoring import tolerance_px

CHANGES = ("added", "moved", "removed", "relabelled")
# Of an image: the corrections from its first proposal to its reference version, by change.
NET_CORRECTIONS = {change: F(f"reference__net_corrections__{change}") for change in CHANGES}
ALL_NET_CORRECTIONS = reduce(add, NET_CORRECTIONS.values())
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The points, grouped by what became of them. A paired one appears as it is afterwards."""

    added: Points
    removed: Points
    relabelled: Points
    moved: Points
    moved_from: NDArray[np.float64]
    after: Points
    unchanged_rows: Rows

    @cached_property
    def unchanged(self) -> Points:
        return self.after[self.unchanged_rows]

    @property
    def counts(self) -> dict[str, int]:
        return {change: len(getattr(self, change)) for change in CHANGES}

    @property
    def corrected_ids(self) -> list[int]:
        return np.concatenate([getattr(self, change).ids for change in CHANGES]).tolist()


def compare(before: Points, after: Points, *, same_ids: bool = False) -> Comparison:
    """Pairs points by id where one set was edited into the other, and otherwise by position."""
    if same_ids:
        _, old, new = np.intersect1d(before.ids, after.ids, assume_unique=True, return_indices=True)
    else:
        old, new = pairs_by_position(before, after)
    relabelled = before.kind[old] != after.kind[new]
    (x0, y0), (x1, y1) = before.xy.T, after.xy.T
    moved = ~relabelled & ((x0[old] != x1[new]) | (y0[old] != y1[new]))
    return Comparison(
        added=after[np.delete(np.arange(len(after)), new)],
        removed=before[np.delete(np.arange(len(before)), old)],
        relabelled=after[new[relabelled]],
        moved=after[new[moved]],
        moved_from=before.xy[old[moved]],
        after=after,
        unchanged_rows=new[~relabelled & ~moved],
    )


def compare_stored(before: Proposal | Version | None, after: Version) -> Comparison:
    if before is None:
        return compare(Points.empty(), after.read_points())
    same_ids = before.lineage == after.lineage
    return compare(before.read_points(), after.read_points(), same_ids=same_ids)


def started_from(version: Version) -> Proposal | Version | None:
    """What a version changed. A first import changed nothing, and is set against itself."""
    replaced = None
    if version.origin == Origin.RESTORED:
        replaced = version.image.versions.filter(pk__lt=version.pk).latest_main()
    # Of a settled version's two parents, the main pass's is the one that it replaced.
    start = replaced or version.parents.latest_main() or version.parents.first() or version.proposal
    return start or (version if version.origin == Origin.IMPORTED else None)


def first_proposal_id(image: Image) -> int | None:
    """The proposal that an image's grading began with, if it began with any."""
    return image.versions.from_proposals().values_list("proposal", flat=True).first()


def same_cell_px(points: Points) -> float:
    """How near a mark must be to a point to mark its cell: no place is this near to two cells."""
    return tolerance_px(points.xy, Kind.CONE) / 2


def pairs_by_position(before: Points, after: Points) -> tuple[Rows, Rows]:
    """The rows of the points that mark one cell in both sets.

    Marks of two kinds do so only if they lie on each other, since rods crowd around a cone.
    """
    partner = np.full(len(before), -1, np.intp)
    if len(np.union1d(before.kind, after.kind)) > 1:
        old, new = _mutually_nearest(before, after, min(same_cell_px(before), same_cell_px(after)))
        partner[old] = new
    for kind in Kind:
        ours, theirs = np.flatnonzero(before.kind == kind), np.flatnonzero(after.kind == kind)
        old, new = _mutually_nearest(
            before[ours], after[theirs], tolerance_px(before.xy[ours], kind)
        )
        is_free = (partner[ours[old]] < 0) & ~np.isin(theirs[new], partner)
        partner[ours[old[is_free]]] = theirs[new[is_free]]
    paired = np.flatnonzero(partner >= 0)
    return paired, partner[paired]


def _mutually_nearest(before: Points, after: Points, within_px: float) -> tuple[Rows, Rows]:
    if not len(before) or not len(after):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    distance_px, forward = KDTree(after.xy).query(before.xy)
    _, backward = KDTree(before.xy).query(after.xy)
    mutual = backward[forward] == np.arange(len(before))
    old = np.flatnonzero(mutual & (distance_px <= within_px))
    return old, forward[old]
