"""Rows without pixels: 100 images a subject, of which half are checked and 15% wait in a queue."""

from django.db.models import OuterRef, Subquery

from backend.accounts.models import Project, Role
from backend.analysis.dashboard.state import state_of
from backend.analysis.models import DashboardFigures
from backend.annotations.models import Version
from backend.grading.models import Assignment
from backend.imaging.models import Batch, Image, Status
from ml.points import Points
from tests.factories import make_member

STATUSES = [Status.CHECKED] * 10 + [Status.QUEUED] * 3 + [Status.UNLABELLED] * 7


def large_project(size):
    project = Project.objects.create(name=f"{size} images")
    lead = make_member(project, "lead", Role.LEAD)
    for number in range(size // 100):
        split = "test" if number % 10 < 3 else "train"
        subject = project.subjects.create(code=f"SIM_{number:04}", split=split)
        shared = {"batch": Batch.objects.create(subject=subject), "channel_set": "confocal"}
        shared |= {"project": project, "width": 150, "height": 150, "eccentricity_deg": 1}
        Image.objects.bulk_create(
            Image(name=f"{subject.code}_{n:02}", status=status, **shared)
            for n, status in enumerate(STATUSES * 5)
        )
    checked, points = project.images.filter(status=Status.CHECKED), Points.at([(3, 7)]).to_bytes()
    Version.objects.bulk_create(
        Version(image=image, points=points, point_count=1, kinds=["cone"]) for image in checked
    )
    checked.update(reference=Subquery(Version.objects.filter(image=OuterRef("pk")).values("pk")))
    Assignment.objects.bulk_create(
        Assignment(image=image, grader=lead)
        for image in project.images.filter(status=Status.QUEUED)
    )
    DashboardFigures.objects.create(project=project, key=state_of(project).key)
    return project
