"""The process that performs one claimed job: python -m workers.one_job JOB_ID ATTEMPT."""

import sys

from backend.operations.processes import exit_with_parent
from backend.startup import set_up_django


def main() -> None:
    exit_with_parent()
    set_up_django()
    from backend.jobs.execution import perform
    from backend.jobs.models import Job
    from backend.jobs.run import JobRun

    job_id, attempt = map(int, sys.argv[1:])
    perform(JobRun(Job.objects.get(pk=job_id, attempt=attempt)))


if __name__ == "__main__":
    main()
