"""How an image leaves a queue: graded, or skipped as ungradable."""

from collections.abc import Collection
from dataclasses import asdict

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import User
from backend.accounts.projects import lock_project
from backend.annotations.models import GradingPass, Version
from backend.errors import ConflictError
from backend.grading.blind import keep_second_grading_share
from backend.grading.comparison import agreement_scores, disputes
from backend.grading.models import Assignment, SecondGrading
from backend.grading.visibility import is_blinded
from backend.imaging.models import Image, Status


@transaction.atomic
def after_submit(*, version: Version, user: User) -> None:
    """Call it once the version has its authors, and the image its new status."""
    image = version.image
    _close(image, version.grading_pass, user)
    if version.grading_pass == GradingPass.BLIND:
        _compare_with_main_pass(version)
    else:
        keep_second_grading_share(project=image.project, newest=image)


def after_import_of_labels(*, image_ids: Collection[int]) -> None:
    """Images that came by checked points in another way wait for nobody any more."""
    waiting = Assignment.objects.filter(grading_pass=GradingPass.MAIN, done_at=None)
    waiting.filter(image__in=image_ids).delete()


@transaction.atomic
def skip_image(*, image: Image, user: User, reason: str) -> None:
    """A second grader's skip ends that grading alone: the first grader's work stands."""
    lock_project(project=image.project)
    if is_blinded(user=user, image=image):
        _close(image, GradingPass.BLIND, user, skip_reason=reason)
        return
    if Image.objects.filter(pk=image.pk, status=Status.SKIPPED).exists():
        return
    ungraded = Image.objects.filter(pk=image.pk, reference=None).exclude(status=Status.IN_REVIEW)
    if not ungraded.update(status=Status.SKIPPED, skip_reason=reason):
        raise ConflictError(
            "This image has been graded, so it cannot be skipped. "
            "Draw what cannot be graded as an ungradable region, and submit."
        )
    _close(image, GradingPass.MAIN, user, skip_reason=reason)
    image.assignments.filter(done_at=None).delete()


def unskip_images(*, images: QuerySet[Image]) -> int:
    return images.filter(status=Status.SKIPPED).update(status=Status.UNLABELLED, skip_reason="")


def _close(image: Image, grading_pass: str, user: User, *, skip_reason: str = "") -> None:
    """The work counts for whoever did it, whether or not it was in their queue."""
    Assignment.objects.update_or_create(
        image=image,
        grading_pass=grading_pass,
        done_at=None,
        defaults={"grader": user, "done_at": timezone.now(), "skip_reason": skip_reason},
    )


def _compare_with_main_pass(second: Version) -> None:
    image = second.image
    first = image.versions.latest_main()
    if first is None:
        return
    scores = agreement_scores(first=first, second=second)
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
