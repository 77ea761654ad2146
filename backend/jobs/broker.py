"""The connection to Celery's broker: Redis, or a SQLite file in the embedded mode."""

import logging
import sqlite3
from contextlib import closing
from functools import cache

from celery import Celery
from django.conf import settings

from backend.jobs.kinds import Queue

RUN_JOB_TASK = "coneloop.run_job"
log = logging.getLogger(__name__)


def is_embedded() -> bool:
    return settings.CELERY_BROKER_URL.startswith("sqla+sqlite")


@cache
def celery_app() -> Celery:
    app = Celery("coneloop", broker=settings.CELERY_BROKER_URL, fixups=[])
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        # Early acknowledgement: the job's row, not a redelivery, recovers lost work.
        task_acks_late=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options=(
            {"connect_args": {"timeout": 30}} if is_embedded() else {"socket_connect_timeout": 3}
        ),
    )
    return app


def declare_queues() -> None:
    """Creates the broker's queues.

    Run before workers start, whose first connections would race to create the tables.
    """
    app = celery_app()
    with app.connection_for_write() as connection:
        for queue in Queue:
            app.amqp.queues[queue.value](connection.default_channel).declare()


def send(*, job_id: int, queue: Queue) -> bool:
    """Tells the workers of a job. False if the broker is out of reach: the sweep sends it again."""
    app = celery_app()
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            app.send_task(RUN_JOB_TASK, [job_id], queue=queue.value, connection=connection)
    except Exception as error:  # Each transport raises errors of its own.
        log.warning("Job %s waits, as the broker cannot be reached: %s", job_id, error)
        return False
    return True


def forget_consumed_messages() -> None:
    """Deletes delivered messages, which the SQLite transport only hides."""
    if is_embedded():
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
