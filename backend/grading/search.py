"""The image list's filters."""

from collections.abc import Mapping
from typing import Any

from django.db.models import F, Q, QuerySet

from backend.accounts.models import Membership
from backend.annotations.models import Authorship, GradingPass, Origin
from backend.grading.models import Assignment
from backend.grading.visibility import (
    blinded_image_ids,
    name_field,
    require_unmasked,
    sees_second_grader,
    shown_status,
)
from backend.imaging.eccentricity import UNKNOWN, in_degree_bin
from backend.imaging.models import Batch, Image

REVEALING = {"subject": "subject", "batch": "pk", "split": "subject__split"}


def find_images(*, membership: Membership, filters: Mapping[str, Any]) -> QuerySet[Image]:
    name = name_field(membership=membership)
    images = membership.project.images.order_by(name, "pk")
    if visits := {path: filters[key] for key, path in REVEALING.items() if key in filters}:
        require_unmasked(membership=membership)
        batches = Batch.objects.filter(subject__project=membership.project, **visits)
        images = images.filter(batch__in=batches)
    for word in filters.get("search", "").split():
        images = images.filter(Q(**{f"{name}__icontains": word}) | Q(masked_name=word.upper()))
    if "eye" in filters:
        require_unmasked(membership=membership)
        images = images.filter(eye="" if filters["eye"] == UNKNOWN else filters["eye"])
    if "status" in filters:
        # Most members owe no blind grading, and their filter can be read from an index.
        user = membership.user
        status = shown_status(user=user) if blinded_image_ids(user=user).exists() else F("status")
        images = images.alias(shown_status=status).filter(shown_status=filters["status"])
    if "eccentricity" in filters:
        images = in_degree_bin(images, filters["eccentricity"])
    if "grader" in filters:
        images = images.filter(_worked_on_by(filters["grader"], membership))
    return images


def _worked_on_by(user_id: int, asker: Membership) -> Q:
    """Images that a user has in their queue or has graded, as far as the asker may know."""
    sees_blind = sees_second_grader(membership=asker, grader_id=user_id)
    passes = GradingPass.values if sees_blind else [GradingPass.MAIN]
    assigned = Assignment.objects.filter(grader=user_id, grading_pass__in=passes)
    shares = Authorship.objects.filter(
        user=user_id, version__origin=Origin.SUBMITTED, version__grading_pass__in=passes
    )
    worked_on = Q(pk__in=assigned.values("image").union(shares.values("version__image")))
    if user_id == asker.user.pk:
        return worked_on
    return worked_on & ~Q(pk__in=blinded_image_ids(user=asker.user))
