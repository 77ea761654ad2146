"""A lead approves a submitted version, or returns it with comments."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import Project, User
from backend.accounts.projects import lock_project
from backend.annotations.drafts import lock_image
from backend.annotations.models import Comment, Review, Version
from backend.errors import ConflictError
from backend.grading.queues import hand_back
from backend.grading.status import update_after_grading
from backend.imaging.models import Image, Status
from ml.errors import InputError


def waiting_versions(*, project: Project) -> QuerySet[Version]:
    return Version.objects.filter(
        image__project=project,
        image__deleted_at=None,
        image__status=Status.IN_REVIEW,
        review=Review.WAITING,
    ).defer("points")


@transaction.atomic
def approve_version(*, version: Version, user: User) -> None:
    _decide(version, user, Review.APPROVED)


@transaction.atomic
def return_version(*, version: Version, user: User, comments: Sequence[Comment]) -> None:
    if not comments:
        raise InputError("Say what should change: a returned image needs at least one comment.")
    height, width = version.image.shape
    for comment in comments:
        x, y = comment.x, comment.y
        pinned = x is not None and y is not None and -1 <= x <= width and -1 <= y <= height
        if not pinned and (x, y) != (None, None):
            raise InputError("A comment's pin needs an x and a y inside the image.")
        comment.version = version
    _decide(version, user, Review.RETURNED)
    Comment.objects.bulk_create(comments)
    share = version.authorships.order_by("-corrections", "pk").first()
    hand_back(image=version.image, grader=share.user if share else None)


@transaction.atomic
def end_review(*, project: Project) -> None:
    """Accepts the versions that wait for review, once review has been switched off."""
    for image in Image.with_deleted.filter(project=project, status=Status.IN_REVIEW):
        lock_image(image)
        image.versions.filter(review=Review.WAITING).update(review="")
        update_after_grading(image=image)


def _decide(version: Version, user: User, review: Review) -> None:
    lock_project(project=version.image.project)
    lock_image(version.image)
    waiting = Version.objects.filter(pk=version.pk, review=Review.WAITING)
    if not waiting.update(review=review, reviewer=user, reviewed_at=timezone.now()):
        raise ConflictError(
            "This version no longer waits for review: it was reviewed, or there is a newer one."
        )
    version.refresh_from_db(fields=["review", "reviewer", "reviewed_at"])
    update_after_grading(image=version.image)
