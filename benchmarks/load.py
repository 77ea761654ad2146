"""25 simulated graders edit for two minutes, on loopback, while an iteration trains.

Run: python -m benchmarks.load sqlite, or python -m benchmarks.load postgresql
"""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
import numpy as np

from backend.startup import set_up_django
from tests.lab_servers import lab_servers
from tests.services import Service, own_lab, wait_until

GRADERS = 25
SHARED_IMAGES = 5
MONTAGE_POINTS = 200_000
# The browser's own interval.
POLL_S = 2
PAUSE_BETWEEN_EDITS_S = (0.5, 1.5)
EDITS_PER_SUBMIT = (20, 60)


class Timings:
    def __init__(self) -> None:
        self.ms: dict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []

    def take(self, name: str, request: Callable[[], object]) -> None:
        started = time.perf_counter()
        try:
            request()
        except (OSError, AssertionError) as error:
            self.errors.append(f"{name}: {error!r}")
        self.ms[name].append(1000 * (time.perf_counter() - started))


def make_study(url: str) -> tuple[Any, list[Any]]:
    """A project to train in, and its graders: five pairs share an image, one of them a montage."""
    set_up_django()
    from backend.accounts.models import Project, Role
    from backend.annotations.models import Origin
    from backend.grading.workflow import record_version
    from ml.simulator import simulate_cones
    from tests.backend.annotations.tabs import propose
    from tests.factories import make_image, make_member
    from tests.faults.remote_graders import RemoteGrader

    project = Project.objects.create(name="Load")
    for number in range(24):
        image = make_image(project, subject=f"SIM_{number % 6:04}")
        labels = {name: getattr(image.sample, name) for name in ("points", "region", "kinds")}
        record_version(image=image, origin=Origin.IMPORTED, **labels)

    graders = []
    for number in range(GRADERS - SHARED_IMAGES):
        image = make_image(project, sample=simulate_cones(size_px=300, seed=100 + number))
        # Saving never reads pixels, so a montage's points need no montage under them.
        montage = np.random.default_rng(0).uniform(0, 299, (MONTAGE_POINTS, 2))
        propose(image, image.sample.points.xy if number else montage)
        shares = 2 if number < SHARED_IMAGES else 1
        for share in range(shares):
            user = make_member(project, f"grader{len(graders) + 1}", Role.GRADER)
            graders.append(RemoteGrader(url, user, image, share=share, shares=shares))
    return project, graders


def work(grader: Any, until: float, timings: Timings) -> None:
    chance, tab = grader.chance, grader.tab

    def poll() -> None:
        tab.client.get(f"{tab.url}/edits", {"since": tab.revision}).raise_for_status()

    next_edit = time.monotonic() + chance.uniform(0, 1)
    next_poll = time.monotonic() + chance.uniform(0, POLL_S)
    edits_left = chance.randint(*EDITS_PER_SUBMIT)
    while (due := min(next_edit, next_poll)) < until:
        time.sleep(max(0, due - time.monotonic()))
        if due == next_poll:
            next_poll += POLL_S
            timings.take("poll", poll)
            continue
        next_edit += chance.uniform(*PAUSE_BETWEEN_EDITS_S)
        grader.edit()
        timings.take("save", grader.save)
        if not (edits_left := edits_left - 1):
            edits_left = chance.randint(*EDITS_PER_SUBMIT)
            timings.take("submit", lambda: tab.try_to_submit().raise_for_status())


def measure(url: str, seconds: int) -> None:
    project, graders = make_study(url)
    from backend.iterations.training.recipes import MAX_STEPS, Recipe
    from backend.iterations.training.starting import start_iteration

    job = start_iteration(project=project, recipe=Recipe(steps=MAX_STEPS)).job

    def training_progress() -> float:
        job.refresh_from_db()
        assert job.state in ("queued", "running"), job.error
        return job.progress if job.message == "Training" and job.seconds_left else 0

    progress_at_start = wait_until(training_progress, timeout_s=600)
    timings, until = Timings(), time.monotonic() + seconds
    with ThreadPoolExecutor(GRADERS) as pool:
        list(pool.map(lambda grader: work(grader, until, timings), graders))
    assert training_progress() > progress_at_start, "The iteration did not train meanwhile."

    print("| request | count | median, ms | 95% | 99% | slowest |\n|---|---|---|---|---|---|")
    for name, ms in sorted(timings.ms.items()):
        figures = " | ".join(f"{each:.0f}" for each in np.percentile(ms, [50, 95, 99, 100]))
        print(f"| {name} | {len(ms):,} | {figures} |")
    lost = sum(len(grader.edits_not_saved_once()) for grader in graders)
    wrong = sum(len(grader.points_not_as_intended()) for grader in graders)
    print(f"Saves within 200 ms: {np.mean(np.array(timings.ms['save']) <= 200):.1%}")
    print(f"Errors: {len(timings.errors)}; edits lost or doubled: {lost}; points wrong: {wrong}")
    if timings.errors or lost or wrong:
        raise click.ClickException("\n".join(["The run failed.", *timings.errors[:10]]))


@click.command(help=__doc__)
@click.argument("database", type=click.Choice(["sqlite", "postgresql"]))
@click.option("--seconds", type=click.IntRange(5, 600), default=120, show_default=True)
def main(database: str, seconds: int) -> None:
    servers = lab_servers() if database == "postgresql" else nullcontext({})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, servers as variables:
        os.environ |= own_lab(Path(folder)) | variables
        server = Service("serve")
        try:
            measure(server.url, seconds)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
