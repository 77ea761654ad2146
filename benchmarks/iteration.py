"""Iterations on the real confocal images, and detection on one worker against two.

python -m benchmarks.iteration iterations|workers
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from backend.startup import set_up_django
from benchmarks.cunefare import REAL_DATA
from benchmarks.markdown import print_table
from ml.simulator import simulate_cones
from ml.simulator.files import image_files
from tests.lab_servers import lab_servers
from tests.services import Service, coneloop, own_lab, wait_until

CONFOCAL = REAL_DATA / "cunefare" / "Confocal"
POOL_IMAGES = 100
FANNED_IMAGES, FANNED_PX = 528, 550


def import_part(project: str, part: str, split: str, points: Path) -> None:
    scale = ["--scale", CONFOCAL / "scale_info_Confocal.csv"]
    files = [CONFOCAL / f"{part} Images", "--points", points, *scale]
    coneloop("import", *files, "--project", project, "--split", split, check=True)


def iterate(project: str) -> list[str]:
    from backend.analysis.models import DashboardFigures
    from backend.iterations.models import Iteration
    from backend.jobs.models import ACTIVE, Job

    wait_until(lambda: not Job.objects.filter(state__in=ACTIVE).exists(), timeout_s=600)
    coneloop("iterate", "--project", project, check=True)
    iteration = Iteration.objects.latest("pk")
    (score,) = (
        row
        for row in DashboardFigures.objects.get(project=iteration.project).scores
        if (row["model"], row["eccentricity"]) == (iteration.model_id, "all")
    )
    return [
        f"{iteration.labelled_images}",
        iteration.parent.name if iteration.parent else "Scratch",
        f"{(iteration.finished_at - iteration.created_at).total_seconds():.0f} s",
        f"{score['f1']:.4f}",
        f"{score['mean_distance_px']:.2f}",
        "yes" if iteration.took_over else "no",
        f"{iteration.selected_images}",
    ]


def iterations(folder: Path) -> Iterator[list[str]]:
    marks = CONFOCAL / "Training Manual Coord"
    one_subject, pool = folder / "one subject", folder / "pool"
    one_subject.mkdir()
    for file in sorted(marks.iterdir())[:40]:
        shutil.copyfile(file, one_subject / file.name)
    # With every real training image labelled, simulated ones give the selection its work.
    pool.mkdir()
    for number in range(POOL_IMAGES):
        for name, content in image_files(simulate_cones(size_px=150, seed=number)).items():
            (pool / name).write_bytes(content)

    server = Service("serve")
    try:
        for project, points in (("First", one_subject), ("Full", marks)):
            import_part(project, "Training", "train", points)
            import_part(project, "Validation", "test", CONFOCAL / "Validation Manual Coord")
        coneloop("import", pool, "--project", "Full", "--split", "train", check=True)
        yield iterate("First")
        yield iterate("Full")
    finally:
        server.kill()


def workers() -> Iterator[list[str]]:
    """Each worker has one core, as if it were a machine of its own."""
    from backend.accounts.models import Project
    from backend.annotations.models import Proposal
    from backend.iterations.proposing.cold_start import prepare_images
    from backend.jobs.services import live_workers
    from tests.factories import make_image

    project = Project.objects.create(name="Fan-out")
    samples = [simulate_cones(size_px=FANNED_PX, seed=seed) for seed in range(4)]
    for number in range(FANNED_IMAGES):
        make_image(project, sample=samples[number % len(samples)])
    own, started = psutil.Process(), []
    cores = own.cpu_affinity()
    try:
        for core in cores[:2]:
            own.cpu_affinity([core])
            started.append(Service("worker", env={"OMP_NUM_THREADS": "1"}))
            own.cpu_affinity(cores)
            wait_until(lambda: live_workers().count() == 2 * len(started))
            proposals = Proposal.objects.filter(image__project=project)
            proposals.delete()
            start, job = time.perf_counter(), prepare_images(project=project)
            while job.is_active:
                time.sleep(0.5)
                job.refresh_from_db()
            seconds = time.perf_counter() - start
            assert proposals.count() == FANNED_IMAGES, job.error
            yield [f"{len(started)}", f"{seconds:.0f} s", f"{FANNED_IMAGES / seconds:.1f}"]
    finally:
        for service in started:
            service.kill()


def main(part: str, folder: Path) -> None:
    os.environ |= own_lab(folder / "lab")
    if part == "iterations":
        set_up_django()
        columns = ["Start to new queue", "F1", "Distance, px", "Took over", "Queued"]
        print_table(["Labelled images", "Started from", *columns], iterations(folder))
        return
    with lab_servers() as servers:
        os.environ |= servers
        set_up_django()
        coneloop("account", "lead", check=True)
        print_table(["Workers", "Time", "Images a second"], workers())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
