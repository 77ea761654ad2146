"""Looking back over an image's versions."""

from backend.annotations.comparison import Comparison, compare
from backend.annotations.models import Origin, Version
from ml.points import Points
from ml.regions import Region


def compare_versions(*, version: Version, against: Version | None) -> tuple[Comparison, Region]:
    """The differences, and the other's region. By default, against what the version came from."""
    points = version.read_points()
    if against is None and version.origin == Origin.RESTORED:
        against = version.image.versions.filter(pk__lt=version.pk).latest_main()
    if against := against or version.parents.order_by("pk").first():
        same_ids = against.lineage == version.lineage
        return compare(against.read_points(), points, same_ids=same_ids), against.read_region()
    if version.proposal:
        same_ids = version.proposal.lineage == version.lineage
        return compare(version.proposal.read_points(), points, same_ids=same_ids), Region()
    if version.origin == Origin.IMPORTED:
        return compare(points, points, same_ids=True), version.read_region()
    return compare(Points.empty(), points), Region()
