import pytest
import redis

from backend.jobs import broker
from backend.jobs.kinds import Queue
from backend.jobs.services import cancel_job, start_job
from tests.backend.iterations.study import start
from tests.faults.watching import IMPATIENT, fresh, process_of, wait_for_state, wait_for_training
from tests.lab_servers import Redis
from tests.services import wait_until


@pytest.fixture
def own_redis(settings, monkeypatch):
    with Redis() as server:
        settings.CELERY_BROKER_URL = server.url
        monkeypatch.setenv("CELERY_BROKER_URL", server.url)
        broker.celery_app.cache_clear()
        yield server
    broker.celery_app.cache_clear()


def test_jobs_run_once_through_a_redis_restart_and_a_redelivery(own_redis, start_service, study):
    workers = start_service("worker", **IMPATIENT)
    start_service("worker", "--queue", "long", **IMPATIENT)
    start_service("sweep", **IMPATIENT)
    iteration = start(study, recipe={"steps": 1_000_000})
    wait_for_training(iteration)
    started_at = iteration.job.started_at
    client = redis.from_url(own_redis.url)
    # Acknowledged early, so there is nothing for the visibility timeout to hand out again.
    assert not client.hlen("unacked")

    own_redis.kill()
    asked_meanwhile = start_job(project=study, kind="prepare", arguments={})
    assert fresh(asked_meanwhile).sent_at is None
    own_redis.start()
    wait_for_state(asked_meanwhile, "done")

    # What an expired visibility timeout would do: the idle worker gets the running job's message.
    for _ in range(3):
        assert broker.send(job_id=iteration.job_id, queue=Queue.LONG)
    everything = {"image_id": None, "digest": ""}
    behind_them = start_job(project=study, kind="measure-many", arguments=everything)
    wait_until(lambda: fresh(behind_them).started_at)
    assert (fresh(iteration.job).state, iteration.job.started_at) == ("running", started_at)
    assert behind_them.worker != iteration.job.worker

    cancel_job(job=iteration.job)
    wait_for_state(iteration.job, "cancelled")
    assert process_of(workers, "workers", "short").is_running()
