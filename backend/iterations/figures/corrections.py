"""How much work the proposals left for the graders."""

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, Sum, Value, When

from backend.accounts.models import Project
from backend.annotations.models import GradingPass, Origin, Version
from backend.imaging.models import Image, Split
from backend.iterations.labels import images_in

CHANGES = ("added", "moved", "removed", "relabelled")


def corrected_images(project: Project) -> QuerySet[Image]:
    """Checked training images that began as proposals, with the changes of all their submissions.

    An image's `round` is the last iteration that had finished when it was first submitted.
    Test images stay out: they start from the classical detector in every round.
    """
    submitted = Version.objects.filter(
        image=OuterRef("pk"), origin=Origin.SUBMITTED, grading_pass=GradingPass.MAIN
    )
    first = submitted.exclude(proposal=None).order_by("pk").values("created_at")[:1]
    totals = {
        change: Subquery(submitted.values("image").annotate(total=Sum(change)).values("total"))
        for change in CHANGES
    }
    ends = project.iterations.exclude(finished_at=None).order_by("-number")
    rounds = [
        When(submitted_at__gte=moment, then=Value(number))
        for number, moment in ends.values_list("number", "finished_at")
    ]
    return (
        images_in(project, Split.TRAIN)
        .exclude(reference=None)
        .annotate(submitted_at=Subquery(first), **totals)
        .filter(Q(submitted_at__isnull=False))
        .annotate(
            round=Case(*rounds, default=Value(0)),
            corrections=F("added") + F("moved") + F("removed") + F("relabelled"),
        )
    )
