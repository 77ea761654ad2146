from django.db import models

from backend.imaging.derived import Derived
from backend.imaging.models import Channel, Image


class Pyramid(models.Model):
    """A channel's tiles and thumbnail in storage, and the range of its values."""

    channel = models.OneToOneField(Channel, models.CASCADE, related_name="pyramid")
    folder = models.CharField(max_length=60)
    levels = models.PositiveSmallIntegerField()
    sample_type = models.CharField(
        max_length=7, choices=[(name, name) for name in ("uint8", "uint16", "float32")]
    )
    lowest = models.FloatField()
    highest = models.FloatField()
    # The values that are shown as black and white until the grader chooses others.
    black = models.FloatField()
    white = models.FloatField()
    # Pixel counts in equal bins from `lowest` to `highest`.
    histogram = models.JSONField()


class GradableArea(Derived):
    """Where both channels of a pair can be graded, which is where dark cones count."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="gradable_area")
    region = models.JSONField()
