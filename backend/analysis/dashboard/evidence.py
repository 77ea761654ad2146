"""The images behind each figure, worst first. Each has the figure's own `value`."""

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from backend.accounts.models import Project
from backend.analysis.dashboard.corrections import corrected_images
from backend.analysis.dashboard.summaries import images_with_reflectivity
from backend.imaging.channel_sets import sets_read_as
from backend.imaging.eccentricity import in_degree_bin
from backend.imaging.models import Image, Split
from backend.iterations.models import TrainedModel


def narrowed(
    images: QuerySet[Image], *, channel_set: str | None, eccentricity: str
) -> QuerySet[Image]:
    if channel_set:
        images = images.filter(channel_set__in=sets_read_as(channel_set))
    return in_degree_bin(images, eccentricity)


def by_score(images: QuerySet[Image], *, model: TrainedModel, kind: str) -> QuerySet[Image]:
    scores = model.scores.filter(kind=kind)
    scored = images.filter(batch__subject__split=Split.TEST, reference__in=scores.values("version"))
    f1 = Subquery(scores.filter(version=OuterRef("reference")).values("f1"))
    return scored.annotate(value=f1).order_by(F("value").asc(nulls_last=True), "masked_name")


def by_corrections(
    images: QuerySet[Image], *, project: Project, number: int | None
) -> QuerySet[Image]:
    corrected = corrected_images(project).filter(pk__in=images)
    if number is not None:
        corrected = corrected.filter(Q(round=number))
    return corrected.annotate(value=F("corrections")).order_by("-value", "masked_name")


def by_darkness(images: QuerySet[Image]) -> QuerySet[Image]:
    percent = F("measurement__non_reflecting_percent")
    return (
        images_with_reflectivity(images).annotate(value=percent).order_by("-value", "masked_name")
    )
