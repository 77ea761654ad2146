from django.db import models

from backend.accounts.models import Project, User
from backend.annotations.models import PointsInRegion, Version
from backend.imaging.derived import Derived
from backend.imaging.models import Image
from backend.jobs.models import Job
from ml.detection.card import ModelCard


class ModelOrigin(models.TextChoices):
    STARTER = "starter"
    TRAINED = "trained"
    UPLOADED = "uploaded"
    COMBINED = "combined"


class ReadyModels(models.Manager["TrainedModel"]):
    def get_queryset(self) -> models.QuerySet["TrainedModel"]:
        return super().get_queryset().filter(ready=True)


class TrainedModel(models.Model):
    """A model file, or a confocal and a split model that are combined place by place.

    A starter is copied in at first use, so that an upgrade adds its own and leaves this one.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_models")
    name = models.CharField(max_length=200)
    origin = models.CharField(max_length=10, choices=ModelOrigin)
    file = models.FileField(max_length=255)
    sha256 = models.CharField(max_length=64)
    # The file's card without its checksums, of which there is one for each image learned from.
    card_json = models.JSONField()
    # A combination has these two, and no file.
    confocal_part = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="+"
    )
    split_part = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="+")
    # False until its iteration has finished.
    ready = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ReadyModels()
    with_unfinished = models.Manager["TrainedModel"]()

    @property
    def card(self) -> ModelCard:
        return ModelCard.from_json(self.card_json)

    @property
    def parts(self) -> list["TrainedModel"]:
        """The models whose files do the work: a combination's two, or else this one."""
        if self.confocal_part and self.split_part:
            return [self.confocal_part, self.split_part]
        return [self]


class LabKey(models.Model):
    """A key with which this lab has hidden the subject codes on a model's card."""

    key = models.CharField(max_length=64, unique=True)


class CurrentModel(models.Model):
    """The model that an iteration or a lead has put in place of the default for these channels."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="current_models")
    channel_set = models.CharField(max_length=40)
    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="+")
    # A model that has seen its new kinds in simulations only
    # is kept from real images, until a lead chooses it.
    simulated_only = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "channel_set"], name="one_current_model")
        ]


class TrainingRun(models.Model):
    """What a lead chose, and the job that carries it out."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    channel_set = models.CharField(max_length=40)
    architecture = models.CharField(max_length=30)
    preset = models.CharField(max_length=30)
    options = models.JSONField(default=dict)
    seed = models.PositiveIntegerField(default=0)
    # Null leaves the length of the training to the preset.
    steps = models.PositiveIntegerField(null=True, blank=True)
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True


class Iteration(TrainingRun):
    """One round of the loop. Its results exist once `finished_at` is set, and not before."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="iterations")
    number = models.PositiveIntegerField()
    from_scratch = models.BooleanField(default=False)
    strategy = models.CharField(max_length=20)
    share_percent = models.FloatField()
    # Names the set of versions that it learns from, so that a repeat can be told.
    labels_digest = models.CharField(max_length=64)
    labelled_images = models.PositiveIntegerField()
    selected_images = models.PositiveIntegerField(default=0)
    # Images that it used and that are gone for good, with their `UsedVersion` rows.
    purged_images = models.PositiveIntegerField(default=0)
    # Pairs of step and loss.
    losses = models.JSONField(default=list)

    parent = models.ForeignKey(
        TrainedModel, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    model = models.OneToOneField(
        TrainedModel, models.SET_NULL, null=True, blank=True, related_name="iteration"
    )
    took_over = models.BooleanField(default=False)
    verdict = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_iteration_number")
        ]

    @property
    def brief_verdict(self) -> str:
        """Without the reason, which names the held-out subjects."""
        return "It takes over." if self.took_over else "The current model stays."


class Use(models.TextChoices):
    TRAINED = "trained"
    HELD_OUT = "held_out"
    SCORED = "scored"


class UsedVersion(models.Model):
    """An exact version that an iteration trained on, tuned on, or was first scored against."""

    iteration = models.ForeignKey(Iteration, models.CASCADE, related_name="used_versions")
    version = models.ForeignKey(Version, models.CASCADE, related_name="uses")
    use = models.CharField(max_length=10, choices=Use)


class Selection(models.Model):
    iteration = models.ForeignKey(Iteration, models.CASCADE, related_name="selections")
    image = models.ForeignKey(Image, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=300)


class StoredDetection(PointsInRegion, Derived):
    """What a model found in an image, for scores and for Analysis. No draft starts from it."""

    # Null for the classical detector, which serves channels that no model reads.
    model = models.ForeignKey(
        TrainedModel, models.CASCADE, null=True, blank=True, related_name="detections"
    )
    image = models.ForeignKey(Image, models.CASCADE, related_name="detections")
    # Where channels were combined: the share of the points that each gave.
    channel_shares = models.JSONField(default=dict)
    # Whether the model or an ancestor learned from these very pixels.
    learned = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "image"], name="one_detection")]


class ImageScore(Derived):
    """One kind of point in one version of a test image, as one model found it."""

    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="scores")
    image = models.ForeignKey(Image, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20)
    true_positives = models.PositiveIntegerField()
    false_positives = models.PositiveIntegerField()
    false_negatives = models.PositiveIntegerField()
    mean_distance_px = models.FloatField(null=True)
    f1 = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["model", "version", "kind"], name="one_image_score")
        ]


class CrossValidation(TrainingRun):
    project = models.ForeignKey(Project, models.CASCADE, related_name="cross_validations")
    subjects = models.PositiveIntegerField()
    table = models.JSONField(default=list)
