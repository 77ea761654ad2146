"""Two gradings of one image, compared only where and in what both graders looked."""

from dataclasses import dataclass

from django.db.models import QuerySet
from scipy.spatial import KDTree

from backend.accounts.models import Project
from backend.annotations.comparison import compare
from backend.annotations.models import Version
from backend.grading.models import SecondGrading
from ml.points import Kind, Points
from ml.scoring import Score, match


@dataclass(frozen=True)
class Dispute:
    """A place that one grader marked and the other did not, or marked as the other kind."""

    x: float
    y: float
    first: Kind | None
    second: Kind | None
    first_id: int | None


def agreement_scores(*, first: Version, second: Version) -> dict[Kind, Score]:
    """By the scoring protocol, with the first grading as the truth."""
    shape, region = first.image.shape, second.read_region()
    ours, theirs = first.read_points(), second.read_points()
    ours_count, theirs_count = region.contains(ours.xy, shape), region.contains(theirs.xy, shape)
    scores = {}
    for kind in _shared_kinds(first, second):
        matching = match(ours, theirs, shape, region=first.read_region(), kind=kind)
        hits = ours_count[matching.hits[:, 0]] & theirs_count[matching.hits[:, 1]]
        counted = (hits, theirs_count[matching.false], ours_count[matching.misses])
        scores[kind] = Score(*(int(each.sum()) for each in counted))
    return scores


def disputes(*, first: Version, second: Version) -> list[Dispute]:
    """From top to bottom. Unlike the scores, they reach to the image's edge."""
    kinds, shape = _shared_kinds(first, second), first.image.shape
    ours = first.read_points()
    difference = compare(ours, second.read_points())

    def judged_by_both(points: Points) -> list[tuple[float, float, Kind, int]]:
        for version in (first, second):
            points = points[version.read_region().contains(points.xy, shape)]
        rows = zip(points.xy.tolist(), points.kind.tolist(), points.ids.tolist(), strict=True)
        return [(x, y, Kind(kind), id_) for (x, y), kind, id_ in rows]

    found = [
        Dispute(x, y, kind, None, id_) for x, y, kind, id_ in judged_by_both(difference.removed)
    ]
    found += [Dispute(x, y, None, kind, None) for x, y, kind, _ in judged_by_both(difference.added)]
    tree = KDTree(ours.xy)
    for x, y, kind, _ in judged_by_both(difference.relabelled):
        row = tree.query((x, y))[1]
        found.append(Dispute(x, y, Kind(ours.kind[row]), kind, int(ours.ids[row])))
    return sorted(
        (each for each in found if {each.first, each.second} <= {None, *kinds}),
        key=lambda each: (each.y, each.x),
    )


def _shared_kinds(first: Version, second: Version) -> list[Kind]:
    return [kind for kind in first.read_kinds() if kind in second.read_kinds()]


def stored_scores(grading: SecondGrading) -> dict[Kind, Score]:
    return {Kind[label.upper()]: Score(**counts) for label, counts in grading.scores.items()}


def second_gradings_in(project: Project) -> QuerySet[SecondGrading]:
    return SecondGrading.objects.filter(image__project=project, image__deleted_at=None)
