"""How one set of points differs from another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from backend.annotations.models import Origin, Proposal, Version
from ml.points import Kind, Points
from ml.regions import Region
from ml.scoring import tolerance_px

CHANGES = ("added", "moved", "removed", "relabelled")


@dataclass(frozen=True, eq=False)
class Comparison:
    """The points, grouped by what became of them. A paired one appears as it is afterwards."""

    unchanged: Points
    added: Points
    removed: Points
    relabelled: Points
    moved: Points
    moved_from: NDArray[np.float64]

    @property
    def counts(self) -> dict[str, int]:
        return {change: len(getattr(self, change)) for change in CHANGES}

    @property
    def corrected_ids(self) -> list[int]:
        return np.concatenate([getattr(self, change).ids for change in CHANGES]).tolist()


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


def compare_stored(before: Proposal | Version, after: Version) -> Comparison:
    same_ids = before.lineage == after.lineage
    return compare(before.read_points(), after.read_points(), same_ids=same_ids)


def compare_versions(*, version: Version, against: Version | None) -> tuple[Comparison, Region]:
    """The differences, and the other's region. By default, against what the version came from."""
    if against is None and version.origin == Origin.RESTORED:
        against = version.image.versions.filter(pk__lt=version.pk).latest_main()
    # Of a settled version's two parents, the main pass's is the one that it replaced.
    if against := against or version.parents.latest_main() or version.parents.first():
        return compare_stored(against, version), against.read_region()
    if version.proposal:
        return compare_stored(version.proposal, version), Region()
    if version.origin == Origin.IMPORTED:
        return compare_stored(version, version), version.read_region()
    return compare(Points.empty(), version.read_points()), Region()


def same_cell_px(points: Points) -> float:
    """How near a mark must be to a point to mark its cell: no place is this near to two cells."""
    return tolerance_px(points.xy, Kind.CONE) / 2


def _mutually_nearest(before: Points, after: Points) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    if not len(before) or not len(after):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    distance_px, forward = KDTree(after.xy).query(before.xy)
    _, backward = KDTree(before.xy).query(after.xy)
    mutual = backward[forward] == np.arange(len(before))
    old = np.flatnonzero(mutual & (distance_px <= tolerance_px(before.xy, Kind.CONE)))
    return old, forward[old]
