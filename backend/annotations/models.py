import uuid

from django.db import models

from backend.accounts.models import User
from backend.bulk import bytes_of
from backend.imaging.models import Image
from ml.points import Kind, Points
from ml.regions import Region
from ml.scoring import Grading


class GradingPass(models.TextChoices):
    MAIN = "main"
    BLIND = "blind"


class StoredPoints(models.Model):
    points = models.BinaryField()
    # The kinds that were graded or looked for, by their labels.
    kinds = models.JSONField()

    class Meta:
        abstract = True

    def read_points(self) -> Points:
        return Points.from_bytes(bytes_of(self, "points"))

    def read_kinds(self) -> tuple[Kind, ...]:
        return tuple(kind for kind in Kind if kind.label in self.kinds)


class PointsInRegion(StoredPoints):
    """Points, and the part of the image that they speak for."""

    region = models.JSONField(default=dict)

    class Meta:
        abstract = True

    def read_region(self) -> Region:
        return Region.from_json(self.region)


class ShownProposals(models.Manager["Proposal"]):
    """Leaves out the proposals of a model whose iteration has not finished."""

    def get_queryset(self) -> models.QuerySet["Proposal"]:
        return super().get_queryset().exclude(model__ready=False)


class Proposal(PointsInRegion):
    """A detector's points and ungradable areas. Never trained on; drafts start from them."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="proposals")
    # Null for the classical detector, and for points imported as proposals.
    model = models.ForeignKey(
        "iterations.TrainedModel", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    origin = models.CharField(
        max_length=10,
        choices=[(name, name) for name in ("imported", "classical", "model", "baseline")],
    )
    near_misses = models.BinaryField()
    # Places where the channels disagree. Null unless two were read apart and combined.
    disputed = models.BinaryField(null=True)
    # Places where a baseline's marks, which these points began as, disagree with this image.
    changed = models.BinaryField(null=True)
    # Versions that are edited from these points keep their ids, and so this mark.
    lineage = models.UUIDField(default=uuid.uuid4)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ShownProposals()
    with_unfinished = models.Manager["Proposal"]()


class Origin(models.TextChoices):
    SUBMITTED = "submitted"
    IMPORTED = "imported"
    SETTLED = "settled"
    RESTORED = "restored"
    # An unsubmitted draft that another version replaced: kept in the history, never a reference.
    SET_ASIDE = "set_aside"
    # Imported, and then the import was undone: the same.
    UNDONE = "undone"


class Review(models.TextChoices):
    WAITING = "waiting"
    APPROVED = "approved"
    RETURNED = "returned"
    # A newer version arrived before anyone had reviewed this one.
    SUPERSEDED = "superseded"


class Versions(models.QuerySet["Version"]):
    def main_pass(self) -> "Versions":
        """Those that can become the reference: not blind, set aside or undone."""
        main = self.filter(grading_pass=GradingPass.MAIN)
        return main.exclude(origin__in=[Origin.SET_ASIDE, Origin.UNDONE])

    def accepted(self) -> "Versions":
        """Those that were approved, or needed no review."""
        return self.filter(review__in=["", Review.APPROVED])

    def from_proposals(self) -> "Versions":
        """The main pass's submits that began as a detector's points, earliest first."""
        submitted = self.main_pass().filter(origin=Origin.SUBMITTED)
        return submitted.exclude(proposal=None).order_by("pk")

    def latest_main(self) -> "Version | None":
        return self.main_pass().defer("points").order_by("pk").last()


class Version(PointsInRegion):
    """An immutable set of checked points. Only its review changes, or an undoing its origin."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField(default=1)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.SUBMITTED)
    grading_pass = models.CharField(max_length=5, choices=GradingPass, default=GradingPass.MAIN)
    authors: "models.ManyToManyField[User, Authorship]" = models.ManyToManyField(
        User, through="Authorship", related_name="versions"
    )
    parents = models.ManyToManyField("self", symmetrical=False, related_name="children")
    # What the grader started from, when that was a detector's points.
    proposal = models.ForeignKey(Proposal, models.SET_NULL, null=True, blank=True, related_name="+")
    # Versions of one lineage give the same id to the same point.
    lineage = models.UUIDField(default=uuid.uuid4)
    # Chosen by whoever asked for the version, so that asking twice makes one.
    key = models.CharField(max_length=64, blank=True)
    point_count = models.PositiveIntegerField()
    # Those that were checked: see `Grading.is_graded`.
    graded_point_count = models.PositiveIntegerField(default=0)
    added = models.PositiveIntegerField(default=0)
    moved = models.PositiveIntegerField(default=0)
    removed = models.PositiveIntegerField(default=0)
    relabelled = models.PositiveIntegerField(default=0)
    seconds_spent = models.FloatField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    # Empty where the version needs no review.
    review = models.CharField(max_length=10, choices=Review, blank=True, db_index=True)
    reviewer = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    reviewed_at = models.DateTimeField(null=True, blank=True)

    objects = Versions.as_manager()

    class Meta:
        # To reach a row's key, SQLite would read through all its points.
        indexes = [models.Index(fields=["image", "key"], name="version_by_key")]

    @property
    def corrections(self) -> int:
        return self.added + self.moved + self.removed + self.relabelled

    @property
    def submitter(self) -> User | None:
        """Who pressed Submit. Their share is the first that is stored."""
        if self.origin != Origin.SUBMITTED:
            return None
        share = min(self.authorships.all(), key=lambda each: each.pk, default=None)
        return share.user if share else None

    def read_grading(self) -> Grading:
        return Grading(self.read_points(), self.read_region(), self.read_kinds())


class NetCorrections(models.Model):
    """How a version differs from the proposal that its image's grading began with.

    A version's own counts are of one submit, which a later submit or a restore may have undone.
    """

    version = models.OneToOneField(
        Version, models.CASCADE, primary_key=True, related_name="net_corrections"
    )
    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="+")
    added = models.PositiveIntegerField()
    moved = models.PositiveIntegerField()
    removed = models.PositiveIntegerField()
    relabelled = models.PositiveIntegerField()


class Authorship(models.Model):
    """One person's share of a version."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="authorships")
    user = models.ForeignKey(User, models.CASCADE, related_name="authorships")
    seconds_spent = models.FloatField(default=0)
    corrections = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "user"], name="one_authorship")]


class Comment(models.Model):
    """A reviewer's reason for returning a version, pinned to a place unless it is about all."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="comments")
    text = models.TextField()
    x = models.FloatField(null=True, blank=True)
    y = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]


class Draft(models.Model):
    """An image's marks as they now stand: a base, and the log of edits since.

    It outlives a submit, so that an edit which arrives late still has somewhere to go.
    """

    # Not a counter: edits that wait in a browser must never fit another database's draft.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    image = models.ForeignKey(Image, models.CASCADE, related_name="drafts")
    # Whose private, blind pass this is. Null for the main pass, which people share.
    grader = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    # The base is a copy of one of these two, or empty.
    parent = models.ForeignKey(Version, models.SET_NULL, null=True, blank=True, related_name="+")
    proposal = models.ForeignKey(Proposal, models.SET_NULL, null=True, blank=True, related_name="+")
    revision = models.PositiveIntegerField(default=0)
    base_revision = models.PositiveIntegerField(default=0)
    # When the base last became other points than the log had led to: older ids mean nothing.
    restart_revision = models.PositiveIntegerField(default=0)
    # The base is still that from before the restart. Its next reader makes the new one.
    base_is_due = models.BooleanField(default=False)
    clashes = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["image", "grader"], name="one_blind_draft_each"),
            models.UniqueConstraint(
                fields=["image"], condition=models.Q(grader=None), name="one_main_draft"
            ),
        ]

    @property
    def is_blind(self) -> bool:
        return self.grader_id is not None

    @property
    def is_edited(self) -> bool:
        return self.revision > self.base_revision

    def can_follow(self, revision: int) -> bool:
        """Whether the log leads from that revision to this one."""
        return self.restart_revision <= revision <= self.revision


class DraftBase(StoredPoints):
    """The marks that a draft's log starts from.

    They have a table of their own, because SQLite rewrites a whole row to change one column.
    Where the draft has a parent, the points are read from that.
    """

    draft = models.OneToOneField(Draft, models.CASCADE, related_name="base")
    outlines = models.JSONField()
    ticked = models.JSONField()


class Edit(models.Model):
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="edits", db_index=False)
    revision = models.PositiveIntegerField()
    key = models.CharField(max_length=64)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    changes = models.JSONField()
    seconds = models.FloatField()
    # Other marks came before it was submitted, and its author has yet to take it back or leave it.
    set_aside = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["revision"]
        constraints = [
            models.UniqueConstraint(fields=["draft", "revision"], name="one_edit_per_revision"),
            models.UniqueConstraint(fields=["draft", "key"], name="one_edit_per_key"),
        ]
