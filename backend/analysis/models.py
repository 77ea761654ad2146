from django.db import models

from backend.imaging.models import Image


class Source(models.TextChoices):
    """Figures from the two are never mixed."""

    CHECKED = "checked", "checked points"
    PROPOSALS = "proposals", "unchecked proposals"


class Measurement(models.Model):
    """The metrics of an image's reference version, or else of its latest proposal.

    They are kept in pixels, so that a corrected scale applies at once. Each JSON field but
    `reflectivity` is keyed by kind.
    """

    image = models.OneToOneField(Image, models.CASCADE, related_name="measurement")
    # Names all that the results depend on, so that nothing has to announce its changes.
    key = models.CharField(max_length=64)
    window_wkb = models.BinaryField()
    metrics = models.JSONField()
    overlays = models.JSONField()
    # A montage's standard sampling windows, which put it on the project's curves.
    windows = models.JSONField()
    # On a checked test image: the current model's bound density, in the same window.
    model_density = models.JSONField()
    reflectivity = models.JSONField(null=True, blank=True)
