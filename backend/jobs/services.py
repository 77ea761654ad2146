"""Starting, cancelling and retrying jobs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from backend.accounts.models import Project, User
from backend.errors import ConflictError
from backend.jobs import broker
from backend.jobs.kinds import JOB_KINDS
from backend.jobs.models import ACTIVE, Job, JobState, Worker
from backend.jobs.retrying import Retries

WORKER_LOST = "The worker stopped before it finished. Nothing was lost, and you can try again."


def start_job(
    *,
    project: Project,
    kind: str,
    arguments: Mapping[str, Any],
    user: User | None = None,
    exclusive_key: str = "",
    parent: Job | None = None,
) -> Job:
    """Queues a job. Workers hear of it once the caller's transaction commits."""
    with _refusing_a_second(kind):
        job = Job.objects.create(
            project=project,
            kind=kind,
            arguments=dict(arguments),
            created_by=user,
            exclusive_key=exclusive_key,
            parent=parent,
        )
    transaction.on_commit(lambda: send_job(job), robust=True)
    return job


def job_unless_stopped(
    *, project: Project, kind: str, exclusive_key: str, arguments: dict[str, Any], user: User | None
) -> Job | None:
    """The job for some figures, started unless there is one. Its arguments hold their `digest`.

    What failed or was cancelled is not started again until that changes: a lead decides.
    """
    jobs = project.jobs.filter(exclusive_key=exclusive_key).order_by("pk")
    last, digest = jobs.last(), arguments["digest"]
    has_stopped = last and last.state != JobState.DONE and last.arguments.get("digest") == digest
    if not has_stopped:
        with suppress(ConflictError):  # One is under way.
            start_job(
                project=project,
                kind=kind,
                arguments=arguments,
                user=user,
                exclusive_key=exclusive_key,
            )
    return jobs.last()


def send_job(job: Job) -> None:
    if broker.send(job_id=job.pk, queue=JOB_KINDS[job.kind].queue):
        Job.objects.filter(pk=job.pk).update(sent_at=timezone.now())


def lock_jobs(jobs: QuerySet[Job]) -> None:
    """Comes before every other lock of a transaction that may go on to cancel one of these jobs.

    A job locks its own row, and then what it writes. The other order would deadlock with it.
    """
    list(jobs.filter(state__in=ACTIVE).select_for_update(no_key=True).order_by("pk").values("pk"))


def cancel_job(*, job: Job) -> None:
    """Cancels a job and its parts: at once if waiting, at the next report if running."""
    for jobs in (Job.objects.filter(pk=job.pk), job.parts.all()):
        jobs.filter(state=JobState.QUEUED).update(
            state=JobState.CANCELLED, finished_at=timezone.now()
        )
        jobs.filter(state=JobState.RUNNING).update(cancel_requested=True)
    job.refresh_from_db()


def retry_job(*, job: Job) -> None:
    """Queues a failed or cancelled job again.

    The same row runs again, so that whatever points to it, and its checkpoint, still hold.
    """
    stopped = Job.objects.filter(pk=job.pk, state__in=(JobState.FAILED, JobState.CANCELLED))
    if (latest := stopped.first()) and not Retries().can_work(latest):
        raise ConflictError("Another try at this cannot work. Start it afresh from its own page.")
    with _refusing_a_second(job.kind):
        requeued = stopped.update(
            state=JobState.QUEUED,
            attempt=F("attempt") + 1,
            cancel_requested=False,
            progress=0,
            message="",
            seconds_left=None,
            error="",
            sent_at=None,
            finished_at=None,
        )
    if not requeued:
        raise ConflictError("Only work that failed or was cancelled can be tried again.")
    job.refresh_from_db()
    transaction.on_commit(lambda: send_job(job), robust=True)


def silence_limit() -> datetime:
    """The moment before which a last sign of life means that a job or a worker is dead."""
    return timezone.now() - timedelta(seconds=settings.JOB_SILENCE_S)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=silence_limit())


def fail_abandoned(jobs: QuerySet[Job]) -> None:
    jobs.filter(state=JobState.RUNNING).update(
        state=JobState.FAILED, error=WORKER_LOST, finished_at=timezone.now(), seconds_left=None
    )


def forget_worker(*, name: str) -> None:
    fail_abandoned(Job.objects.filter(worker=name))
    Worker.objects.filter(name=name).delete()


@contextmanager
def _refusing_a_second(kind: str) -> Iterator[None]:
    try:
        with transaction.atomic():
            yield
    except IntegrityError as error:
        title = JOB_KINDS[kind].title
        raise ConflictError(f"{title} is already under way in this project.") from error
