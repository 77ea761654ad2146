"""The images behind each figure, worst first. Each has the figure's own `value`."""

from collections import Counter

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from backend.accounts.models import Project
from backend.analysis.dashboard.corrections import corrected_images
from backend.analysis.dashboard.summaries import Row, images_with_reflectivity
from backend.analysis.models import DashboardFigures
from backend.imaging.channel_sets import readable, sets_read_as
from backend.imaging.eccentricity import ALL, degree_bin, in_degree_bin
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


def rows_beyond(
    images: QuerySet[Image], *, figures: DashboardFigures, project: Project
) -> dict[str, list[Row]]:
    """The dashboard's rows, less those that hold only these images, and so tell of them."""
    tested = images.filter(batch__subject__split=Split.TEST).exclude(reference=None)
    scored = Counter(
        (readable(channel_set), name)
        for channel_set, degrees in tested.values_list("channel_set", "eccentricity_deg")
        for name in (ALL, degree_bin(degrees))
    )
    lit = images_with_reflectivity(images).values_list("eccentricity_deg", flat=True)
    bins = Counter(name for degrees in lit for name in (ALL, degree_bin(degrees)))
    rounds = Counter(
        corrected_images(project).filter(pk__in=images).values_list(F("round"), flat=True)
    )
    return {
        "scores": [
            row
            for row in figures.scores
            if row["images"] > scored[row["channel_set"], row["eccentricity"]]
        ],
        "corrections": [row for row in figures.corrections if row["images"] > rounds[row["round"]]],
        "reflectivity": [
            row for row in figures.reflectivity if row["images"] > bins[row["eccentricity"]]
        ],
    }
