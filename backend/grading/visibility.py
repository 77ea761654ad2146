"""Blind grading: whose eyes must be kept off an image's marks."""

from django.db.models import QuerySet

from backend.accounts.models import User
from backend.annotations.models import GradingPass
from backend.grading.models import Assignment
from backend.imaging.models import Image


def open_blind_passes(*, user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(grader=user, grading_pass=GradingPass.BLIND, done_at=None)


def is_blinded(*, user: User, image: Image) -> bool:
    """While true, no route may show this user anyone else's marks on it, or figures from them."""
    return open_blind_passes(user=user).filter(image=image).exists()
