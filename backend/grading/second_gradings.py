"""Images that were graded twice, with the second grader's scores."""

from dataclasses import asdict

from django.db.models import QuerySet

from backend.accounts.models import Project
from backend.annotations.models import Version
from backend.grading.disputes import difference_of
from backend.grading.models import SecondGrading
from ml.scoring import score_second_grading


def second_gradings_in(project: Project) -> QuerySet[SecondGrading]:
    return SecondGrading.objects.filter(image__project=project, image__deleted_at=None)


def record_second_grading(*, second: Version) -> None:
    """Scores a blind version against the main pass as it now stands, once and for all."""
    image = second.image
    first = image.versions.latest_main()
    if first is None:
        return
    both = first.read_grading(), second.read_grading()
    scores = score_second_grading(*both, image.shape)
    SecondGrading.objects.update_or_create(
        image=image,
        defaults={
            "first": first,
            "second": second,
            "scores": {kind.label: asdict(score) for kind, score in scores.items()},
            "disagreements": len(difference_of(*both, image.shape).disputes),
            "settled": None,
        },
    )
