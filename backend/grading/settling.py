"""A lead's decision between two gradings."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from backend.accounts.models import User
from backend.accounts.projects import lock_project
from backend.annotations.changes import FIRST_RANDOM_ID, random_id
from backend.annotations.models import Origin, Version
from backend.errors import ConflictError
from backend.grading.models import SecondGrading
from backend.grading.second_gradings import Dispute, disputes
from backend.grading.workflow import record_version
from ml.errors import InputError
from ml.points import Points


def version_to_settle(*, grading: SecondGrading) -> Version:
    """The version to settle from: the main pass's latest, so that no correction is undone."""
    if grading.settled_id:
        return grading.first
    return grading.image.versions.latest_main() or grading.first


def settle(
    *, grading: SecondGrading, user: User, first_version_id: int, sides: Sequence[str]
) -> Version:
    """Makes the reference version: the first grading, changed where the second is right.

    `sides` says, for each dispute in turn, whether the "first" or the "second" is right.
    """
    first = version_to_settle(grading=grading)
    _require_unchanged(grading, first_version_id)
    found = disputes(first=first, second=grading.second)
    if len(sides) != len(found):
        raise InputError(f"There are {len(found)} disagreements, and each needs a decision.")
    overruled = [each for each, side in zip(found, sides, strict=True) if side == "second"]
    points = _settled_points(first, grading.second, overruled)
    with transaction.atomic():
        lock_project(project=grading.image.project)
        grading.refresh_from_db(fields=["settled"])
        _require_unchanged(grading, first_version_id)
        grading.settled = record_version(
            image=grading.image,
            points=points,
            region=first.read_region(),
            kinds=first.read_kinds(),
            origin=Origin.SETTLED,
            authors=[user],
            parents=[first, grading.second],
        )
        grading.save(update_fields=["settled"])
    return grading.settled


def _require_unchanged(grading: SecondGrading, first_version_id: int) -> None:
    if grading.settled_id:
        raise ConflictError("These gradings are settled. Change the marks in the editor instead.")
    if version_to_settle(grading=grading).pk != first_version_id:
        raise ConflictError("The image has a newer version now. Reload the page to compare that.")


def _settled_points(first: Version, second: Version, overruled: Sequence[Dispute]) -> Points:
    """The first's points, with the second's at the overruled places. Each keeps id and source."""
    ours, theirs = first.read_points(), second.read_points()
    dropped = [each.first_id for each in overruled if each.first_id is not None]
    kept = ours[~np.isin(ours.ids, dropped)]
    first_ids = {each.second_id: each.first_id for each in overruled if each.second is not None}
    taken = theirs[np.isin(theirs.ids, np.array(list(first_ids), np.int64))]
    in_use = {*kept.ids.tolist(), *first_ids.values()}
    for row, id_ in enumerate(taken.ids.tolist()):
        # Every proposal numbers its points from 1, so such an id holds only within its lineage.
        holds = id_ not in in_use and (id_ >= FIRST_RANDOM_ID or first.lineage == second.lineage)
        if (relabelled := first_ids[id_]) is not None:
            taken.ids[row] = relabelled
        elif not holds:
            taken.ids[row] = random_id()
    return Points(np.concatenate([kept.records, taken.records]))
