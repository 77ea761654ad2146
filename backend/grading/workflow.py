"""Opening an image's draft, submitting it, and making versions in other ways."""

from collections.abc import Sequence

from django.db import transaction

from backend.accounts.models import User
from backend.accounts.projects import lock_project
from backend.annotations.drafts import (
    draft_contents,
    draft_of,
    lock_image,
    restart,
    set_base,
)
from backend.annotations.models import (
    Draft,
    GradingPass,
    Origin,
    Proposal,
    Review,
    Version,
)
from backend.annotations.versions import version_from_draft, version_from_points
from backend.errors import ConflictError
from backend.grading.queues import close_assignment, open_main_assignments
from backend.grading.second_graders import keep_second_grading_share
from backend.grading.second_gradings import record_second_grading
from backend.grading.status import update_after_grading
from backend.grading.visibility import is_blinded
from backend.imaging.models import Image
from ml.limits import check_point_count
from ml.points import Kind, Points
from ml.regions import Region
from ml.scoring import Grading


def open_draft(*, image: Image, user: User) -> Draft:
    """The user's private draft while they owe a blind grading, and otherwise the shared one."""
    return draft_of(image=image, grader=user if is_blinded(user=user, image=image) else None)


@transaction.atomic
def submit_draft(*, draft: Draft, user: User, key: str, seen: int, seconds: float) -> Version:
    """Makes a version of the draft, once for each key, and takes the image out of its queue.

    `seen` is the last revision that the user saw; `seconds`, the time since their last edit.
    """
    image = draft.image
    lock_project(project=image.project)
    lock_image(image)
    draft = image.drafts.select_for_update().get(pk=draft.pk)
    if repeated := image.versions.filter(key=key, authors=user).first():
        return repeated
    if draft.is_blind and not is_blinded(user=user, image=image):
        raise ConflictError("Your blind grading of this image was already submitted, or withdrawn.")
    if not draft.can_follow(seen):
        raise ConflictError("This image's marks have just been replaced. Check them, then submit.")
    if draft.clashes:
        raise ConflictError("Two people changed the same point. Settle the clash, then submit.")
    marks = draft_contents(draft)
    check_point_count("This image", len(marks.points))
    version = version_from_draft(draft, marks, Origin.SUBMITTED, key=key, submitter=(user, seconds))
    set_base(draft=draft, marks=marks, start=version)
    if not draft.is_blind:
        _publish(version)
    _after_submit(version=version, user=user)
    return version


@transaction.atomic
def record_version(
    *,
    image: Image,
    points: Points,
    region: Region,
    kinds: Sequence[Kind],
    origin: Origin,
    authors: Sequence[User] = (),
    parents: Sequence[Version] = (),
    proposal: Proposal | None = None,
    key: str = "",
) -> Version:
    """Makes a main-pass version of points that did not come from the image's draft.

    The draft starts again from it. Whatever was unsubmitted there is kept, as a version set aside.
    """
    lock_project(project=image.project)
    lock_image(image)
    if key and (repeated := image.versions.filter(key=key).first()):
        return repeated
    draft = image.drafts.select_for_update().filter(grader=None).first()
    if draft and draft.is_edited:
        version_from_draft(draft, draft_contents(draft), Origin.SET_ASIDE)
    version = version_from_points(
        image=image,
        grading=Grading(points, region, tuple(kinds)),
        origin=origin,
        authors=authors,
        parents=parents,
        proposal=proposal,
        key=key,
    )
    if draft:
        restart(draft=draft, start=version)
    _publish(version)
    if origin == Origin.SUBMITTED and authors:
        _after_submit(version=version, user=authors[0])
    else:
        open_main_assignments([image.pk]).delete()
    return version


def restore_version(*, version: Version, user: User, key: str) -> Version:
    return record_version(
        image=version.image,
        points=version.read_points(),
        region=version.read_region(),
        kinds=version.read_kinds(),
        origin=Origin.RESTORED,
        authors=[user],
        parents=[version],
        key=key,
    )


def _publish(version: Version) -> None:
    older = version.image.versions.exclude(pk=version.pk)
    older.filter(review=Review.WAITING).update(review=Review.SUPERSEDED)
    update_after_grading(image=version.image)


def _after_submit(*, version: Version, user: User) -> None:
    """Takes the image out of its queue, and starts or scores a second grading."""
    image = version.image
    close_assignment(image=image, grading_pass=version.grading_pass, user=user)
    if version.grading_pass == GradingPass.BLIND:
        record_second_grading(second=version)
    else:
        keep_second_grading_share(project=image.project, newest=image)
