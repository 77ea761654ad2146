"""Looking at real jobs and processes from outside."""

from tests.services import wait_until

# Short enough that tests need not wait a minute for the sweep, long enough for a busy machine.
IMPATIENT = {"CONELOOP_JOB_SILENCE_S": "8"}


def fresh(row):
    row.refresh_from_db()
    return row


def wait_for_state(job, state):
    wait_until(lambda: fresh(job).state == state or not job.is_active)
    assert job.state == state, job.error


def wait_for_training(iteration):
    wait_until(lambda: fresh(iteration.job).message == "Training" or not iteration.job.is_active)
    assert iteration.job.state == "running", iteration.job.error


def process_of(service, *words):
    """The one process below the service whose command line has these words."""
    (process,) = (one for one in service.descendants() if set(words) <= set(one.cmdline()))
    return process
