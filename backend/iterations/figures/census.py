"""The state of a project's images, from one pass over them."""

import hashlib
from collections import Counter
from dataclasses import dataclass

from django.db.models import BigIntegerField, Count, F, Sum
from django.db.models.functions import Cast

from backend.accounts.models import Project
from backend.imaging.models import Batch


@dataclass(frozen=True)
class Census:
    # The number of images, by split and status.
    images: Counter[tuple[str, str]]
    # It changes with whatever the figures depend on, so nothing has to announce its changes.
    fingerprint: str


def take_census(project: Project) -> Census:
    millidegrees = Cast(F("eccentricity_deg") * 1000, BigIntegerField()) + 1
    groups = list(
        project.images.values_list("batch", "status")
        .annotate(Count("pk"), Sum("reference"), places=Sum(millidegrees * F("reference")))
        .order_by("batch", "status")
    )
    visits = Batch.objects.filter(subject__project=project)
    owners = {
        pk: (code, split)
        for pk, code, split in visits.values_list("pk", "subject__code", "subject__split")
    }
    images = Counter[tuple[str, str]]()
    labels = []
    for batch, status, count, references, places in groups:
        if batch in owners:
            images[owners[batch][1], status] += count
            if references:
                labels.append((owners[batch], references, places))
    models = list(project.trained_models.order_by("pk").values_list("pk", flat=True))
    return Census(images, hashlib.sha256(repr((labels, models)).encode()).hexdigest())
