"""Images that were graded twice: the second grader's scores, and where the two disagree."""

from dataclasses import asdict, dataclass

from django.db.models import QuerySet
from scipy.spatial import KDTree

from backend.accounts.models import Project
from backend.annotations.comparison import compare
from backend.annotations.models import Version
from backend.grading.models import SecondGrading
from ml.points import Kind, Points
from ml.scoring import score_second_grading


@dataclass(frozen=True)
class Dispute:
    """A place that one grader marked and the other did not, or marked as the other kind."""

    x: float
    y: float
    first: Kind | None
    second: Kind | None
    first_id: int | None
    second_id: int | None


def second_gradings_in(project: Project) -> QuerySet[SecondGrading]:
    return SecondGrading.objects.filter(image__project=project, image__deleted_at=None)


def record_second_grading(*, second: Version) -> None:
    """Scores a blind version against the main pass as it now stands, once and for all."""
    image = second.image
    first = image.versions.latest_main()
    if first is None:
        return
    scores = score_second_grading(first.read_grading(), second.read_grading(), image.shape)
    SecondGrading.objects.update_or_create(
        image=image,
        defaults={
            "first": first,
            "second": second,
            "scores": {kind.label: asdict(score) for kind, score in scores.items()},
            "disagreements": len(disputes(first=first, second=second)),
            "settled": None,
        },
    )


def disputes(*, first: Version, second: Version) -> list[Dispute]:
    """The disagreements, from top to bottom, where and in what both graders looked.

    Unlike the scores, they reach to the image's edge.
    """
    kinds, shape = set(first.read_kinds()) & set(second.read_kinds()), first.image.shape
    ours = first.read_points()
    difference = compare(ours, second.read_points())

    def judged_by_both(points: Points) -> list[tuple[float, float, Kind, int]]:
        for version in (first, second):
            points = points[version.read_region().contains(points.xy, shape)]
        rows = zip(points.xy.tolist(), points.kind.tolist(), points.ids.tolist(), strict=True)
        return [(x, y, Kind(kind), id_) for (x, y), kind, id_ in rows]

    found = []
    for x, y, kind, id_ in judged_by_both(difference.removed):
        found.append(Dispute(x, y, kind, None, id_, None))
    for x, y, kind, id_ in judged_by_both(difference.added):
        found.append(Dispute(x, y, None, kind, None, id_))
    tree = KDTree(ours.xy)
    for x, y, kind, id_ in judged_by_both(difference.relabelled):
        row = tree.query((x, y))[1]
        found.append(Dispute(x, y, Kind(ours.kind[row]), kind, int(ours.ids[row]), id_))
    return sorted(
        (each for each in found if {each.first, each.second} <= {None, *kinds}),
        key=lambda each: (each.y, each.x),
    )
