"""Waiting for a job at the command line."""

import time
from contextlib import ExitStack

from tqdm import tqdm

from backend.jobs.kinds import JOB_KINDS
from backend.jobs.models import Job, JobState
from backend.jobs.services import cancel_job, live_workers
from backend.operations.supervisor import running_sweep, running_workers
from ml.errors import InputError


def follow_job(job: Job) -> None:
    """Show progress until the job is done, starting a worker if none is running. Ctrl-C cancels."""
    kind = JOB_KINDS[job.kind]
    layout = "{percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    with ExitStack() as services, tqdm(total=1, bar_format=layout, leave=False) as bar:
        services.enter_context(running_sweep())
        own_worker = False
        try:
            while job.is_active:
                if not own_worker and not live_workers().filter(queue=kind.queue).exists():
                    services.enter_context(running_workers([kind.queue]))
                    own_worker = True
                time.sleep(0.5)
                job.refresh_from_db()
                if (bar.n, bar.desc) != (job.progress, job.message):
                    bar.n = job.progress
                    bar.set_description_str(job.message)
        except KeyboardInterrupt:
            cancel_job(job=job)
            raise
    if job.state != JobState.DONE:
        raise InputError(job.error or f"{kind.title} was cancelled.")
