"""What a handler holds while it works: one attempt at one job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from backend.jobs.models import Job, JobState

REPORT_EVERY_S = 0.5


class JobStoppedError(BaseException):
    """The job was cancelled or given up for dead. A handler's `except Exception` lets it pass."""


class JobRun:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.project = job.project
        self.user = job.created_by
        self._reported_at = 0.0
        self._message = ""

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt owns it."""
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=JobState.RUNNING)

    def report(self, progress: float, message: str, *, seconds_left: float | None = None) -> None:
        """Show progress from 0 to 1. Cheap enough to call at every step; raises once cancelled."""
        now = time.monotonic()
        if message == self._message and now - self._reported_at < REPORT_EVERY_S:
            return
        self._reported_at, self._message = now, message
        self._update(progress=progress, message=message[:300], seconds_left=seconds_left)

    @contextmanager
    def committing(self) -> Iterator[None]:
        """A transaction for results. It is entered only while this attempt still owns the job."""
        with transaction.atomic():
            self._update(cancel_requested=False)
            yield

    def _update(self, **fields: Any) -> None:
        if not self.row.filter(cancel_requested=False).update(**fields):
            raise JobStoppedError
