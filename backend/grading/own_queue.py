"""One person's queue, in the order in which they are given it."""

from django.db.models import Case, Q, QuerySet, When

from backend.accounts.models import Membership
from backend.annotations.models import GradingPass
from backend.grading.models import Assignment
from backend.grading.queues import open_assignments
from backend.grading.visibility import (
    blinded_image_ids,
    selection_order,
)
from backend.imaging.models import Image, Status


def queue_of(*, membership: Membership, after_image_id: int | None = None) -> QuerySet[Assignment]:
    """A member's queue: returned images, then their own, then those for anybody.

    Each of the three starts after the image that they are leaving.
    """
    user = membership.user
    for_anybody = Q(grader=None, grading_pass=GradingPass.MAIN) & ~Q(
        image__in=blinded_image_ids(user=user)
    )
    queue = open_assignments(project=membership.project).filter(Q(grader=user) | for_anybody)
    rank = Case(
        When(image__status=Status.RETURNED, grading_pass=GradingPass.MAIN, then=0),
        When(grader=None, then=2),
        default=1,
    )
    key = selection_order(membership=membership)
    places = Assignment.objects.filter(Q(grader=user) | Q(grader=None), image=after_image_id)
    if after_image_id and (place := places.order_by("pk").values_list(key, flat=True).last()):
        passed = Case(When(**{f"{key}__gt": place}, then=0), default=1)
        return queue.exclude(image=after_image_id).order_by(rank, passed, key)
    return queue.exclude(image=after_image_id).order_by(rank, key)


def take_next(*, membership: Membership, after_image_id: int | None) -> Image | None:
    """The member's next image, if any.

    One that waited for anybody becomes theirs, so that two do not start on it.
    """
    queue = queue_of(membership=membership, after_image_id=after_image_id)
    while assignment := queue.first():
        unclaimed = Assignment.objects.filter(pk=assignment.pk, grader=None, done_at=None)
        if assignment.grader_id or unclaimed.update(grader=membership.user):
            return assignment.image
    return None
