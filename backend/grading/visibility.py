"""Who may see what. Every route asks here.

Masked grading keeps from graders whose images they grade. Blind grading keeps the marks on an
image, and all figures made from them, from whoever has yet to grade it a second time.
"""

from typing import Any, TypeVar

from django.db.models import QuerySet
from rest_framework.exceptions import PermissionDenied

from backend.accounts.models import Membership, Role, User
from backend.annotations.models import GradingPass
from backend.annotations.proposals import models_may_help
from backend.grading.models import Assignment
from backend.imaging.models import Image
from backend.jobs.models import Job

T = TypeVar("T")

# Masked grading


def is_masked(*, membership: Membership) -> bool:
    """Whether image names, subjects, groups and visits are withheld from this member."""
    return membership.project.masked_grading and membership.role == Role.GRADER


def require_unmasked(*, membership: Membership) -> None:
    if is_masked(membership=membership):
        raise PermissionDenied("Grading is masked, and this would show whose images are whose.")


def unless_masked(value: T, *, instead: T, membership: Membership) -> T:
    """A value that may name a subject, or what a masked member gets in its place."""
    return instead if is_masked(membership=membership) else value


def name_field(*, membership: Membership) -> str:
    """The field of `Image` that this member reads, searches and sorts as its name."""
    return unless_masked("name", instead="masked_name", membership=membership)


def shown_name(*, image: Image, membership: Membership) -> str:
    return getattr(image, name_field(membership=membership))


def selection_order(*, membership: Membership) -> str:
    """What to sort assignments and selections by.

    They are made subject by subject, so their own order would unmask the images. Coded names are
    random, so their order is a shuffle that stays the same between visits.
    """
    return unless_masked("pk", instead="image__masked_name", membership=membership)


def visible_jobs(*, membership: Membership) -> QuerySet[Job]:
    """The project's jobs, or a masked member's own: messages name files, and so subjects."""
    jobs = membership.project.jobs.filter(parent=None)
    return unless_masked(
        jobs, instead=jobs.filter(created_by=membership.user), membership=membership
    )


# Blind grading


def blinded_image_ids(*, user: User) -> QuerySet[Assignment, Any]:
    """The images that this user has yet to grade blind. It also serves as a subquery."""
    owed = Assignment.objects.filter(grader=user, grading_pass=GradingPass.BLIND, done_at=None)
    return owed.values_list("image", flat=True)


def is_blinded(*, user: User, image: Image) -> bool:
    return blinded_image_ids(user=user).filter(image=image).exists()


def require_unblinded(*, user: User, image: Image) -> None:
    if is_blinded(user=user, image=image):
        raise PermissionDenied(
            "You are this image's blind second grader. "
            "Others' marks, and figures from them, stay hidden until you submit."
        )


def sees_second_grader(*, membership: Membership, grader_id: int | None = None) -> bool:
    """Whether a member is told who grades an image again: leads are, and that grader is."""
    return membership.role == Role.LEAD or membership.user.pk == grader_id


def require_not_grading(*, user: User, image: Image) -> None:
    """Keeps a model's points on a test image from whoever has that image in their queue."""
    if image.assignments.filter(grader=user, done_at=None).exists():
        raise PermissionDenied(
            "This test image is in your queue. A model's points would sway your grading."
        )


def sees_detections(*, membership: Membership, image: Image) -> bool:
    """Whether a member is shown where a model's points and areas lie in an unchecked image.

    Whoever may come to grade a test image, as leads may too, gets only its figures as a whole.
    """
    may_grade = membership.is_at_least(Role.GRADER)
    return not may_grade or models_may_help(split=image.batch.subject.split)


def require_seeing_detections(*, membership: Membership, image: Image) -> None:
    if not sees_detections(membership=membership, image=image):
        raise PermissionDenied(
            "This test image has yet to be graded, and a model's points would sway that."
        )
