"""The demo's simulated visit: a grid of tiles round a fovea, four arms, and one stranger."""

from backend.accounts.models import Project, User
from backend.alignment.placing import make_montage
from backend.alignment.windows.models import Protocol
from backend.alignment.windows.placing import start_placing_windows
from backend.alignment.windows.retina import Tiled
from backend.demo.importing import import_files
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.commit import build_tiles
from backend.jobs.fan_out import work_through
from backend.jobs.progress import Stage
from backend.jobs.run import JobRun
from backend.jobs.services import start_job
from ml.samples import Modality
from ml.simulator.files import visit_files
from ml.simulator.visit import simulate_visit
from ml.windows import MERIDIANS

_SEED = 21
_PROTOCOL = {
    "meridians": [*MERIDIANS],
    "eccentricities_deg": [0.4, 0.8],
    "bound_cells": 100,
    "max_shift_um": 50,
}


def start_visit(*, project: Project, lead: User) -> None:
    """A worker adds it to the project, so that the demo opens without waiting for it."""
    start_job(project=project, kind="demo-visit", arguments={}, user=lead)


def make_visit(run: JobRun) -> None:
    """Imports and places the tiles, with the simulator's own fovea, and starts on their windows."""
    run.report(0, "Simulating the tiles")
    visit = simulate_visit(tile_px=320, seed=_SEED)
    files = dict(visit_files(visit, [Modality.CONFOCAL]))
    transfer = import_files(run.project, files, Choices(split="train", visit="baseline"))
    build_tiles(transfer=transfer, report=run.report)
    tile, fovea_px = visit.fovea
    with run.committing():
        image = run.project.images.get(name__startswith=tile.name)
        montage = make_montage(visit=image.batch, eye=image.eye, user=run.user)
        montage.fovea_image = image
        montage.fovea_x_px, montage.fovea_y_px = fovea_px.tolist()
        montage.save()
    work_through(
        Stage(run, "Placing the tiles", 0.5, 1), run.project.jobs.filter(pk=montage.job_id or 0)
    )
    with run.committing():
        Protocol.objects.get_or_create(project=run.project, defaults=_PROTOCOL)
        start_placing_windows(retina=Tiled(run.project.montages.get(pk=montage.pk)), user=run.user)
