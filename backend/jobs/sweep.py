"""The watch that keeps jobs from staying queued or running for ever."""

import logging
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import close_old_connections
from django.db.models import Q
from django.utils.module_loading import import_string

from backend.jobs.kinds import HOUSEKEEPING, JOB_KINDS
from backend.jobs.models import Job, JobState, Worker
from backend.jobs.services import fail_abandoned, live_workers, send_job, silence_limit

HOUSEKEEPING_EVERY_S = 3600
log = logging.getLogger(__name__)


def sweep() -> None:
    """Fails silent jobs, forgets silent workers, and sends overdue jobs again."""
    limit = silence_limit()
    fail_abandoned(Job.objects.filter(heartbeat_at__lt=limit))
    Worker.objects.filter(seen_at__lt=limit).delete()
    # The message may have been lost with the broker, or be held by a worker that is busy.
    served = set(live_workers().values_list("queue", flat=True))
    overdue = Q(sent_at=None) | Q(sent_at__lt=limit)
    for job in Job.objects.filter(overdue, state=JobState.QUEUED).order_by("pk"):
        if JOB_KINDS[job.kind].queue in served:
            send_job(job)


def keep_sweeping(stop: threading.Event) -> None:
    housekeeping_due = time.monotonic()
    while not stop.wait(settings.JOB_SILENCE_S / 10):
        _survive(sweep)
        if time.monotonic() >= housekeeping_due:
            housekeeping_due = time.monotonic() + HOUSEKEEPING_EVERY_S
            for name in HOUSEKEEPING:
                _survive(import_string(name))


def _survive(chore: Callable[[], object]) -> None:
    try:
        close_old_connections()
        chore()
    except Exception:
        log.exception("The sweep could not run %s", chore.__name__)
