from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """A person. An administrator (`is_superuser`) acts as a lead in every project."""


class Project(models.Model):
    name = models.CharField(max_length=200, unique=True)
    simulated = models.BooleanField(default=False)
    review_required = models.BooleanField(default=False)
    masked_grading = models.BooleanField(default=False)
    second_grading_share = models.FloatField(default=0.0)
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True, blank=True)


class Role(models.TextChoices):
    """In rising order: each role may do all that the ones before it may."""

    VIEWER = "viewer"
    GRADER = "grader"
    LEAD = "lead"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_each")]

    def is_at_least(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_masked(self) -> bool:
        """Whether image names, subjects, groups and visits are withheld from this member."""
        return self.project.masked_grading and self.role == Role.GRADER
