from django.db import models

from backend.accounts.models import Project


class TrainedModel(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_models")
    created_at = models.DateTimeField(auto_now_add=True)
