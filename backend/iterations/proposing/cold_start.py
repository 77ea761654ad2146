"""Readying images for the graders: first queues, proposals and figures."""

from django.db.models import QuerySet

from backend.accounts.models import Project, User
from backend.accounts.projects import lock_project
from backend.grading.queues import queue_images
from backend.imaging.models import Image, Split, Status
from backend.iterations.figures.updating import refresh_figures
from backend.iterations.labels import images_in
from backend.iterations.library.current import CurrentModels, models_for_work
from backend.iterations.proposing.proposals import propose
from backend.iterations.proposing.selecting import choose_images
from backend.jobs.models import Job, JobState
from backend.jobs.progress import Stage
from backend.jobs.run import JobRun
from backend.jobs.services import start_job
from ml.loop import selection_size
from ml.selection.strategies import Strategy

# An F1 from fewer test images than this says little.
FEWEST_TEST_IMAGES = 10


def prepare_images(*, project: Project, user: User | None = None) -> Job:
    """For after an import, a change of split or a change of model. It is safe to repeat."""
    # Touching the row keeps a worker from claiming it before the caller's transaction commits.
    waiting = project.jobs.filter(kind="prepare", state=JobState.QUEUED)
    if waiting.update(message="") and (job := waiting.first()):
        return job
    return start_job(project=project, kind="prepare", arguments={}, user=user)


def prepare(run: JobRun) -> None:
    project = run.project
    models = models_for_work(project)
    _fill_first_queues(Stage(run, "Choosing the first images to grade", 0, 0.15), models)
    propose(Stage(run, "Proposing points", 0.15, 0.7), images=project.images.all(), models=models)
    refresh_figures(Stage(run, "Updating the dashboard", 0.7, 1))


def _fill_first_queues(stage: Stage, models: CurrentModels) -> None:
    project = stage.run.project
    training, test = images_in(project, Split.TRAIN), images_in(project, Split.TEST)
    purposes = {
        "One of the first training images.": (training, _first_share),
        "A test image, to measure the models by.": (test, _test_sample),
    }
    for index, (purpose, (images, size_of)) in enumerate(purposes.items()):
        count = size_of(project, images)
        chosen = choose_images(
            stage, among=images, count=count, models=models, strategy=Strategy.RANDOM
        )
        propose(stage.part(index, 2), images=images.filter(pk__in=chosen), models=models)
        with stage.run.committing():
            lock_project(project=project)
            # Another import's job may have filled the queues meanwhile.
            wanted = list(chosen)[: size_of(project, images)]
            queue_images(project=project, reasons=dict.fromkeys(wanted, purpose))


def _first_share(project: Project, training: QuerySet[Image]) -> int:
    """Until the first label, each import tops the queues up to one share of the project."""
    if _graded(training).exists():
        return 0
    queued = training.filter(status=Status.QUEUED).count()
    share = selection_size(images=project.images.count(), pool=training.count())
    return max(0, share - queued)


def _test_sample(project: Project, test: QuerySet[Image]) -> int:
    if _graded(test).exists() or test.filter(status=Status.QUEUED).exists():
        return 0
    images = test.count()
    return max(FEWEST_TEST_IMAGES, selection_size(images=images, pool=images))


def _graded(images: QuerySet[Image]) -> QuerySet[Image]:
    return images.filter(status__in=[Status.CHECKED, Status.IN_REVIEW, Status.RETURNED])
