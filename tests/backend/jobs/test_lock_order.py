"""Whatever calls off a job may do so in the moment when the job stores its results."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection

from backend.accounts.projects import lock_project
from backend.exchange.models import Import
from backend.jobs.execution import claim
from backend.jobs.models import Job
from tests import lab_files
from tests.backend.alignment.conftest import Bench
from tests.backend.exchange.conftest import Desk

pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def while_storing(job):
    """The job holds its own row when the block begins, and asks for the others a little later."""
    run, has_begun = claim(job.pk, worker="test"), threading.Event()

    def store():
        try:
            with run.committing():
                has_begun.set()
                time.sleep(0.5)
                lock_project(project=job.project)
                Import.objects.update(files=[])
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        stored = pool.submit(store)
        assert has_begun.wait(60)
        yield
        stored.result()
    job.refresh_from_db()
    assert job.cancel_requested


@pytest.mark.parametrize(
    ("act", "status"),
    [
        (lambda desk: desk.client.post(f"{desk.url}/preview", {"split": "test"}), 202),
        (lambda desk: desk.add({"JC_0002_confocal_0001.tif": lab_files.image(2)}), 204),
        (lambda desk: desk.client.delete(desk.url), 204),
    ],
    ids=["another choice", "another file", "discard"],
)
def test_a_preview_is_called_off_as_it_ends(api, lead, project, act, status):
    desk = Desk(api(lead), project)
    desk.drop({"JC_0001_confocal_0001.tif": lab_files.image(1)})
    job = Job.objects.get(pk=desk.client.post(f"{desk.url}/preview", {}).json()["job"]["id"])
    with while_storing(job):
        assert act(desk).status_code == status


def test_a_montage_is_removed_as_its_placing_ends(lead, project):
    bench = Bench(lead, project).take_in()
    image = project.images.earliest("name")
    made = bench.post("montages", visit_id=image.batch_id, eye=image.eye)
    with while_storing(project.montages.get().job):
        assert bench.client.delete(f"{bench.desk.base}/montages/{made['id']}").status_code == 204
