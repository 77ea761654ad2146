"""The Celery app and its one task, which takes a job's id."""

from celery import Task
from django.db import close_old_connections, connection

from backend.jobs.broker import RUN_JOB_TASK, celery_app
from backend.jobs.execution import claim, heartbeat, perform
from backend.jobs.kinds import JOB_KINDS, Queue
from workers.isolation import perform_in_subprocess

app = celery_app()


@app.task(name=RUN_JOB_TASK, bind=True)
def run_job(task: "Task[..., None]", job_id: int) -> None:
    close_old_connections()
    try:
        if run := claim(job_id, worker=str(task.request.hostname)):
            # A part is brief, and starting a process for each would cost more than it does.
            isolated = JOB_KINDS[run.job.kind].queue is Queue.LONG and run.job.parent_id is None
            with heartbeat(run):
                (perform_in_subprocess if isolated else perform)(run)
    finally:
        connection.close()
