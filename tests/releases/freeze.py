"""Saves a small simulated lab as this release stores it: python -m tests.releases.freeze

The zip holds the data folder, a backup, exports, a model, and what the API answered. It is never
made again: every later release must open it whole.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from backend.startup import set_up_django
from tests.releases.reading import VISITS, read_lab
from tests.services import coneloop, own_lab


def fill_lab():
    from rest_framework.test import APIClient

    from backend.accounts.models import Project, Role
    from backend.grading.queues import queue_images
    from backend.jobs.execution import run_here
    from backend.jobs.models import Job
    from ml.regions import Region
    from tests.backend.annotations.tabs import Tab
    from tests.backend.iterations.study import add_images, check, iterate
    from tests.factories import make_member
    from tests.releases.later_lab import fill_visits

    def signed_in(name, role):
        client = APIClient()
        client.default_format = "json"
        client.force_login(make_member(project, name, role))
        return client

    project = Project.objects.create(name="Simulated study")
    lead, grader = signed_in("lead", Role.LEAD), signed_in("grader", Role.GRADER)
    known = {"um_per_px": 0.45}
    corrected, unfinished = add_images(project, "SIM_0001", 2, checked=True, **known)
    (partly,) = add_images(project, "SIM_0002", 1, **known)
    check(partly, region=Region.from_json({"graded": [[[5, 5], [60, 8], [58, 66], [4, 60]]]}))
    add_images(project, "SIM_0002", 1, checked=True, paired=True, **known)
    waiting = add_images(project, "SIM_0003", 3)
    add_images(project, "SIM_0004", 1, split="test", checked=True, **known)
    queue_images(project=project, reasons={waiting[0].pk: "One of the first training images."})
    Tab(grader, corrected).add(3, 7).submit()
    Tab(grader, unfinished).add(5.25, 9.5).sync()
    iteration = iterate(project, recipe={"steps": 5, "channel_set": "confocal"})
    while job := Job.objects.filter(state="queued").first():
        run_here(job.pk)
    visits = {path: lead.get(path).json() for path in fill_visits()}
    return {"api": read_lab(lead), "visits": visits}, Path(iteration.model.file.path)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ |= own_lab(folder / "data")
        set_up_django()
        from django.conf import settings
        from django.contrib.sessions.models import Session
        from django.db import connection

        from backend.operations.upgrade import prepare_database

        settings.ALLOWED_HOSTS.append("testserver")
        prepare_database()
        answers, model = fill_lab()
        Session.objects.all().delete()
        connection.cursor().execute("VACUUM")
        connection.close()
        answers["model"] = model.relative_to(folder).as_posix()
        (folder / "expected.json").write_text(json.dumps(answers))
        coneloop("backup", "--database-only", folder / "backup.zip", check=True)
        for project, file in (("Simulated study", "export.zip"), (VISITS, "visits.zip")):
            coneloop("export", "--project", project, "--out", folder / file, check=True)
        for pattern in ("secret-key", "*.lock", "broker.*"):
            for passing in (folder / "data").glob(pattern):
                passing.unlink()
        print(shutil.make_archive(str(Path(__file__).parent / settings.VERSION), "zip", folder))


if __name__ == "__main__":
    main()
