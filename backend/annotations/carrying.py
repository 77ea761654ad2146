"""Edits that were made on marks which have since been replaced, as by a restore."""

from scipy.spatial import KDTree

from backend.annotations.changes import FIRST_RANDOM_ID, Changes, PointChange, random_id
from backend.annotations.comparison import same_cell_px
from ml.points import Points


def carried_over(changes: Changes, points: Points) -> Changes:
    """The same changes, made to whichever of `points` mark the same cells."""
    tree, reach_px = KDTree(points.xy), same_cell_px(points)
    carried: dict[int, PointChange] = {}
    for change in changes.get("points", ()):
        place = change["before"] or change["after"]
        if place is None:
            continue
        distance_px, nearest = tree.query((place["x"], place["y"]))
        if distance_px <= reach_px and points.ids[nearest] not in carried:
            id_ = int(points.ids[nearest])
        elif change["after"]:
            # A detector's number now belongs to some other point.
            id_ = change["id"] if change["id"] >= FIRST_RANDOM_ID else random_id()
        else:
            continue
        carried[id_] = {**change, "id": id_}
    return {**changes, "points": list(carried.values()), "settled": []}
