from django.db import models

from backend.accounts.models import User
from backend.imaging.models import Image


class GradingPass(models.TextChoices):
    MAIN = "main"
    BLIND = "blind"


class Proposal(models.Model):
    """A detector's points for an image. Never trained on; a draft starts from the latest."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="proposals")
    # Null for the classical detector, and for points imported as proposals.
    model = models.ForeignKey(
        "iterations.TrainedModel", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    origin = models.CharField(
        max_length=10, choices=[(name, name) for name in ("imported", "classical", "model")]
    )
    points = models.BinaryField()
    near_misses = models.BinaryField()
    kinds = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)


class Version(models.Model):
    """An immutable set of checked points."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="versions")
    grading_pass = models.CharField(max_length=5, choices=GradingPass, default=GradingPass.MAIN)
    authors = models.ManyToManyField(User, related_name="versions")
    parents = models.ManyToManyField("self", symmetrical=False, related_name="children")
    # What the grader started from, when that was a detector's points.
    proposal = models.ForeignKey(Proposal, models.SET_NULL, null=True, blank=True, related_name="+")
    points = models.BinaryField()
    point_count = models.PositiveIntegerField()
    region = models.JSONField(default=dict)
    kinds = models.JSONField()
    added = models.PositiveIntegerField(default=0)
    moved = models.PositiveIntegerField(default=0)
    removed = models.PositiveIntegerField(default=0)
    seconds_spent = models.FloatField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
