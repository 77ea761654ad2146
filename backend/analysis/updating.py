"""Keeping measurements in step with the points: a little in the request, and the rest in a job."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import QuerySet

from backend.accounts.models import Project, User
from backend.analysis.inputs import Inputs, inputs_of
from backend.analysis.measuring import measure
from backend.errors import ConflictError
from backend.imaging.models import Image
from backend.jobs.models import ACTIVE, Job, JobState
from backend.jobs.progress import each
from backend.jobs.run import JobRun
from backend.jobs.services import start_job
from ml.errors import InputError

# What it costs to open and store any image, as pixels.
_OVERHEAD_PIXELS = 50_000
# About two seconds' work, which a page can wait for.
_MOST_PIXELS_IN_REQUEST = 1_000_000
# More than a minute's work would hold up imports and exports, so it waits beside the trainings.
_MOST_PIXELS_IN_SHORT_JOB = 50_000_000


@dataclass(frozen=True)
class Standing:
    measured: list[Inputs]
    waiting: int
    job: Job | None  # the one that is to measure those that wait


def bring_up_to_date(*, project: Project, user: User, image: Image | None = None) -> Standing:
    """For one image, or for the whole project."""
    image_id = image.pk if image else None
    inputs = inputs_of(project=project, images=_images(project, image_id))
    stale = [one for one in inputs if not one.is_measured]
    if stale and _cost(stale) <= _MOST_PIXELS_IN_REQUEST:
        for one in stale:
            # An unreadable image is left for the job, which reports it without hiding the rest.
            with suppress(InputError):
                measure(one)
        inputs = inputs_of(project=project, images=_images(project, image_id))
        stale = [one for one in inputs if not one.is_measured]
    job = _job_for(project, user, image_id, stale) if stale else None
    return Standing([one for one in inputs if one.is_measured], len(stale), job)


def measure_images(run: JobRun, *, image_id: int | None, digest: str) -> None:
    inputs = inputs_of(project=run.project, images=_images(run.project, image_id))
    errors = []
    for one in each(
        [one for one in inputs if not one.is_measured], run.report, "Measuring the mosaics"
    ):
        try:
            measure(one)
        except InputError as error:
            errors.append(error)
    if errors:
        raise InputError(f"Images that could not be measured: {len(errors):,}. {errors[0]}")


def _job_for(project: Project, user: User, image_id: int | None, stale: list[Inputs]) -> Job | None:
    # A masked grader may follow only jobs of their own.
    key = f"measure {image_id} for {user.pk}" if image_id else "measure"
    digest = hashlib.sha256("".join(one.key for one in stale).encode()).hexdigest()
    jobs = project.jobs.filter(exclusive_key=key).order_by("pk")
    last = jobs.last()
    # What failed or was cancelled is not started again at every visit: a lead decides.
    if last and last.state == JobState.CANCELLED:
        return last
    if last and (last.state in ACTIVE or _failed_on(last, digest)):
        return last
    with suppress(ConflictError):
        start_job(
            project=project,
            kind="measure" if _cost(stale) <= _MOST_PIXELS_IN_SHORT_JOB else "measure-many",
            arguments={"image_id": image_id, "digest": digest},
            user=user,
            exclusive_key=key,
        )
    return jobs.last()


def _failed_on(job: Job, digest: str) -> bool:
    return job.state == JobState.FAILED and job.arguments["digest"] == digest


def _images(project: Project, image_id: int | None) -> QuerySet[Image]:
    return project.images.filter(pk=image_id) if image_id else project.images.all()


def _cost(inputs: list[Inputs]) -> int:
    return sum(one.pixels + _OVERHEAD_PIXELS for one in inputs)
