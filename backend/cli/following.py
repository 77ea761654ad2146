"""Waiting for a job at the command line."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

from backend.jobs.kinds import JOB_KINDS
from backend.jobs.models import Job, JobState
from backend.jobs.services import cancel_job, live_workers
from backend.operations.supervisor import running_sweep, running_workers
from ml.errors import InputError


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Takes progress from 0 to 1 with a message. Work that ends quickly shows nothing."""
    layout = "{percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=layout, leave=False, delay=3, mininterval=0.5, miniters=0) as bar:

        def report(progress: float, message: str) -> None:
            bar.set_description_str(message, refresh=False)
            bar.update(progress - bar.n)

        yield report


def follow_job(job: Job) -> None:
    """Show progress until the job is done, starting a worker if none is running. Ctrl-C cancels."""
    kind = JOB_KINDS[job.kind]
    with ExitStack() as services, progress_bar() as report:
        services.enter_context(running_sweep())
        own_worker = False
        try:
            while job.is_active:
                if not own_worker and not live_workers().filter(queue=kind.queue).exists():
                    services.enter_context(running_workers([kind.queue]))
                    own_worker = True
                time.sleep(0.5)
                job.refresh_from_db()
                report(job.progress, job.message)
        except KeyboardInterrupt:
            cancel_job(job=job)
            raise
    if job.state != JobState.DONE:
        raise InputError(job.error or f"{kind.title} was cancelled.")
