"""Long jobs run in a process of their own, so that a crash or a leak ends with the job."""

import subprocess
import time

from backend.jobs.execution import finish
from backend.jobs.models import JobState
from backend.jobs.run import JobRun
from backend.operations.processes import start_child

PROCESS_LOST = (
    "The training process was stopped before it finished, perhaps for lack of memory. "
    "Nothing was lost, and you can try again."
)
CANCEL_GRACE_S = 5


def perform_in_subprocess(run: JobRun) -> None:
    with start_child("workers.one_job", str(run.job.pk), str(run.job.attempt)) as child:
        wanted_at = time.monotonic()
        while True:
            try:
                child.wait(timeout=1)
                break
            except subprocess.TimeoutExpired:
                if run.row.filter(cancel_requested=False).exists():
                    wanted_at = time.monotonic()
                elif time.monotonic() - wanted_at > CANCEL_GRACE_S:
                    child.kill()
    # These change nothing if the process recorded its own end.
    if run.row.filter(cancel_requested=True).exists():
        finish(run, JobState.CANCELLED)
    finish(run, JobState.FAILED, error=PROCESS_LOST)
