"""Leave-one-subject-out cross-validation over the training subjects, as a job."""

from dataclasses import asdict, replace

from django.db import transaction
from django.utils import timezone

from backend.accounts.models import Project, User
from backend.annotations.versions import labelled_image
from backend.errors import ConflictError
from backend.grading.second_gradings import second_gradings_in
from backend.imaging.channel_sets import modalities_in
from backend.imaging.models import Split
from backend.iterations.labels import checked_images, reference_ids, version_batches
from backend.iterations.models import CrossValidation
from backend.iterations.training.recipes import Recipe, complete_recipe
from backend.jobs.progress import Pace
from backend.jobs.run import JobRun
from backend.jobs.services import start_job
from ml.crossvalidation import Fold, cross_validate
from ml.detection.interface import Progress
from ml.samples import LabelledImage


@transaction.atomic
def start_cross_validation(
    *, project: Project, user: User | None, recipe: Recipe
) -> CrossValidation:
    fields, _ = complete_recipe(project, recipe)
    images = checked_images(project, Split.TRAIN, fields["channel_set"])
    subjects = images.values("batch__subject").distinct().count()
    if subjects < 2:
        raise ConflictError("Cross-validation needs checked images of two training subjects.")
    job = start_job(
        project=project, kind="crossval", arguments={}, user=user, exclusive_key="crossval"
    )
    return CrossValidation.objects.create(
        project=project, job=job, started_by=user, subjects=subjects, **fields
    )


def validate(run: JobRun) -> None:
    validation = CrossValidation.objects.get(job=run.job)
    run.report(0, "Reading the labelled images")
    checked = checked_images(run.project, Split.TRAIN, validation.channel_set)
    images = _load(reference_ids(checked))
    graded_twice = second_gradings_in(run.project).filter(image__in=checked).order_by("pk")
    pace = Pace()

    def report(fold: Fold, progress: Progress) -> None:
        done = fold.number - 1 + progress.step / progress.steps
        message = f"Training without subject {fold.number} of {fold.folds}"
        run.report(done / fold.folds, message, seconds_left=pace.seconds_left(done, fold.folds))

    rows = cross_validate(
        images,
        second_grader=[grading.read_scores() for grading in graded_twice],
        architecture=validation.architecture,
        preset=validation.preset,
        options=validation.options,
        channels=modalities_in(validation.channel_set),
        seed=validation.seed,
        steps=validation.steps,
        on_progress=report,
    )
    with run.committing():
        validation.table = [asdict(row) for row in rows]
        validation.subjects = len({image.subject for image in images})
        validation.finished_at = timezone.now()
        validation.save()


def _load(version_ids: list[int]) -> list[LabelledImage]:
    # Images are told apart by name, and two visits may share a name.
    return [
        replace(labelled_image(version), name=f"{version.image.name} ({version.image_id})")
        for versions in version_batches(version_ids)
        for version in versions
    ]
