"""The demo's projects come in as a lab's would: files, a metadata sheet, and an import."""

from collections.abc import Sequence

from django.db import transaction

from backend.accounts.models import Project, Role, User
from backend.accounts.projects import create_project
from backend.demo.importing import import_files
from backend.demo.studies import (
    MONTAGE_PX,
    DemoImage,
    cone_study,
    learning_study,
    rod_and_cone_study,
)
from backend.exchange.importing.choices import Choices
from backend.grading.queues import queue_images
from backend.imaging.models import Split, Status
from backend.imaging.positions import set_position
from ml.formats.safe_csv import csv_text
from ml.simulator.files import image_files, point_file

LEARNING = "Achromatopsia, with a simulated grader"
STUDIES = {"Simulated cones": cone_study, "Simulated rods and cones": rod_and_cone_study}


def build_demo(*, lead: User, graders: Sequence[User]) -> list[Project]:
    """Makes the projects, labelled with the simulator's true centres. Workers add proposals."""
    projects = []
    for name, study in STUDIES.items():
        images = list(study())
        with transaction.atomic():
            project = _imported_project(name, images, lead, graders)
            _place_montages(project, images)
            _fill_queues(project)
        projects.append(project)
    return projects


def build_learning_project(*, lead: User, graders: Sequence[User]) -> Project:
    """The project in which the demo runs its iterations. Workers fill its first queue."""
    return _imported_project(LEARNING, list(learning_study()), lead, graders)


def _imported_project(
    name: str, images: Sequence[DemoImage], lead: User, graders: Sequence[User]
) -> Project:
    project = create_project(name=name, lead=lead)
    for grader in graders:
        project.memberships.create(user=grader, role=Role.GRADER)
    _import(project, images)
    return project


def _import(project: Project, images: Sequence[DemoImage]) -> None:
    sheet: list[Sequence[object]] = [("image", "split", "group", "date", "eye", "um_per_px")]
    files: dict[str, bytes] = {}
    for one in images:
        pixels = image_files(one.sample)
        files |= pixels | (point_file(one.sample) if one.labelled else {})
        sheet.append((next(iter(pixels)), one.split.value, one.group, one.day, "OD", one.um_per_px))
    files["metadata.csv"] = csv_text(sheet).encode()
    import_files(project, files, Choices())


def _place_montages(project: Project, images: Sequence[DemoImage]) -> None:
    for name in (one.sample.name for one in images if one.is_montage):
        image = project.images.get(name__startswith=name)
        image.fovea_x_px = image.fovea_y_px = (MONTAGE_PX - 1) / 2
        image.temporal_direction_deg = 180  # a right eye, as the fundus is seen
        set_position(image=image, unit="")
        image.save()


def _fill_queues(project: Project) -> None:
    """Queues the test images and a third of the training ones, leaving some for an iteration."""
    unlabelled = project.images.filter(status=Status.UNLABELLED).order_by("name")
    training, test = (
        list(unlabelled.filter(batch__subject__split=split).values_list("pk", flat=True))
        for split in (Split.TRAIN, Split.TEST)
    )
    reasons = dict.fromkeys(training[1::3], "One of the first training images.")
    reasons |= dict.fromkeys(test, "A test image, to measure the models by.")
    queue_images(project=project, reasons=reasons)
