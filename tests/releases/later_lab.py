"""A second project for the frozen lab, with what people can store since 0.2.0."""

from backend.accounts.models import Project, Role
from ml.simulator.visit import simulate_visit
from ml.tracking.history import Fate
from tests.backend.alignment.test_windows import Sampling, click_fovea, montage_of
from tests.backend.alignment.tracks.conftest import Clinic
from tests.backend.seats import Seat
from tests.factories import make_member
from tests.full_project import run_queued
from tests.releases.reading import VISITS


def fill_visits():
    """Returns the addresses that show what was stored."""
    project = Project.objects.create(name=VISITS)
    lead = Clinic(make_member(project, "lead", Role.LEAD), project, run_queued)
    grader = Seat(make_member(project, "grader", Role.GRADER), project)

    visit = simulate_visit(grid=2, arm=0, strangers=0, tile_px=200, seed=1)
    montage = montage_of(lead, visit)
    click_fovea(lead, montage, visit)
    sampling = Sampling(lead, montage)
    sampling.define(0.1)
    window = next(iter(sampling.place().values()))
    vessel = {"part": "ungradable", "corners": [[40, 40], [60, 40], [60, 48]], "cause": "vessel"}
    graded = grader.open(window).edit(outlines=[{"id": 2**40, "outline": vessel}]).submit()

    lead.admit()
    lead.judge(lead.cones_with(Fate.LOST)[0], False, seat=grader)
    lead.post("images/describe", image_ids=[lead.image(1).pk], details={"px_per_degree": 640})
    run_queued()

    images = [f"images/{pk}" for pk in project.images.values_list("pk", flat=True)]
    version = f"images/{window.pk}/versions/{graded['id']}"
    paths = ["subjects", "protocol", montage, version, *images]
    return [f"/api/projects/{project.pk}/{path}" for path in paths]
