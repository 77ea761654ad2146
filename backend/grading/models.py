from django.db import models

from backend.accounts.models import User
from backend.annotations.models import GradingPass, Version
from backend.imaging.models import Image
from ml.points import Kind
from ml.scoring import Score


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
    skip_reason = models.CharField(max_length=500, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["image", "grading_pass"],
                condition=models.Q(done_at=None),
                name="one_open_assignment_per_pass",
            )
        ]


class MarksSeen(models.Model):
    """Somebody was shown an image's main pass, and so cannot grade it blind."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "user"], name="seen_once")]


class SecondGrading(models.Model):
    """A blind grading, set against the main pass as it stood when the blind one was submitted."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="second_grading")
    first = models.ForeignKey(Version, models.CASCADE, related_name="+")
    second = models.ForeignKey(Version, models.CASCADE, related_name="+")
    # For each kind that both graded, the fields of an `ml.scoring.Score`, with the first as truth.
    scores = models.JSONField()
    disagreements = models.PositiveIntegerField()
    settled = models.ForeignKey(Version, models.SET_NULL, null=True, blank=True, related_name="+")

    def read_scores(self) -> dict[Kind, Score]:
        """The second grader's scores. Settling, or any later version, does not change them.

        A kind has none where nothing was compared, as when the two graded different areas.
        """
        stored = {k: Score(**self.scores[k.label]) for k in Kind if k.label in self.scores}
        return {kind: score for kind, score in stored.items() if score.f1 is not None}
