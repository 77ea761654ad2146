"""The demo's simulated visit: a grid of tiles round a fovea, four arms, and one stranger."""

from backend.accounts.models import Project, User
from backend.alignment.placing import make_montage
from backend.demo.importing import import_files
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.commit import build_tiles
from backend.jobs.run import JobRun
from backend.jobs.services import start_job
from ml.samples import Modality
from ml.simulator.files import visit_files
from ml.simulator.visit import simulate_visit

_SEED = 21


def start_visit(*, project: Project, lead: User) -> None:
    """A worker adds it to the project, so that the demo opens without waiting for it."""
    start_job(project=project, kind="demo-visit", arguments={}, user=lead)


def make_visit(run: JobRun) -> None:
    """Imports the tiles, and starts their montage with the simulator's own fovea."""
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
