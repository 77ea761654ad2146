from django.db import models

from backend.accounts.models import User
from backend.annotations.models import GradingPass
from backend.imaging.models import Image


class Assignment(models.Model):
    """An image in a queue. With no grader it waits for whoever comes first."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="assignments")
    grader = models.ForeignKey(
        User, models.SET_NULL, null=True, blank=True, related_name="assignments"
    )
    grading_pass = models.CharField(max_length=5, choices=GradingPass, default=GradingPass.MAIN)
    reason = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    done_at = models.DateTimeField(null=True, blank=True)
