"""A lead's decision between two gradings."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from backend.accounts.models import User
from backend.accounts.projects import lock_project
from backend.annotations.models import Origin, Version
from backend.errors import ConflictError
from backend.grading.comparison import disputes
from backend.grading.models import SecondGrading
from backend.grading.workflow import record_version
from ml.errors import InputError
from ml.points import Points, Source


def standing_version(*, grading: SecondGrading) -> Version:
    """The main pass as it is now, so that settling undoes no correction made since."""
    if grading.settled_id:
        return grading.first
    return grading.image.versions.latest_main() or grading.first


def settle(
    *, grading: SecondGrading, user: User, first_version_id: int, sides: Sequence[str]
) -> Version:
    """`sides` says, for each dispute in turn, whether the "first" or the "second" is right."""
    first = standing_version(grading=grading)
    _require_standing(grading, first_version_id)
    found = disputes(first=first, second=grading.second)
    if len(sides) != len(found):
        raise InputError(f"There are {len(found)} disagreements, and each needs a decision.")
    overruled = [each for each, side in zip(found, sides, strict=True) if side == "second"]
    ours = first.read_points()
    dropped = [each.first_id for each in overruled if each.first_id is not None]
    kept = ours[~np.isin(ours.ids, dropped)]
    taken = [(each.x, each.y, each.second) for each in overruled if each.second is not None]
    added = Points.at(
        [(x, y) for x, y, _ in taken], kind=[kind for _, _, kind in taken], source=Source.PERSON
    )
    with transaction.atomic():
        lock_project(project=grading.image.project)
        grading.refresh_from_db(fields=["settled"])
        _require_standing(grading, first_version_id)
        grading.settled = record_version(
            image=grading.image,
            points=Points.joined([kept, added]),
            region=first.read_region(),
            kinds=first.read_kinds(),
            origin=Origin.SETTLED,
            authors=[user],
            parents=[first, grading.second],
        )
        grading.save(update_fields=["settled"])
    return grading.settled


def _require_standing(grading: SecondGrading, first_version_id: int) -> None:
    if grading.settled_id:
        raise ConflictError("These gradings are settled. Change the marks in the editor instead.")
    if standing_version(grading=grading).pk != first_version_id:
        raise ConflictError("The image has a newer version now. Reload the page to compare that.")
