"""Small simulated studies, and iterations that are over in a moment."""

from itertools import count

from backend.annotations.models import Origin
from backend.grading.workflow import record_version
from backend.iterations.training.recipes import Recipe
from backend.iterations.training.starting import start_iteration
from backend.jobs.execution import run_here
from backend.jobs.models import JobState
from ml.simulator import simulate, simulate_cones
from tests.factories import make_image

_locations = count()


def add_images(project, subject, number, *, split="train", checked=False, paired=False, **fields):
    images = []
    for _ in range(number):
        place = {"seed": int(subject[-1]), "location": next(_locations) % 500}
        if paired:
            sample = simulate(eccentricity_deg=4, size_px=96, **place)
        else:
            sample = simulate_cones(size_px=72, **place)
        known = {"name": sample.name, **fields}
        images.append(make_image(project, sample=sample, subject=subject, split=split, **known))
        if checked:
            check(images[-1])
    return images


def check(image, *, points=None, region=None, kinds=None, origin=Origin.IMPORTED, **more):
    """Gives the image a version: by default, the simulation's true points."""
    sample = image.sample
    return record_version(
        image=image,
        points=sample.points if points is None else points,
        region=region or sample.region,
        kinds=kinds or sample.kinds,
        origin=origin,
        **more,
    )


def start(project, *, recipe=None, **choices):
    return start_iteration(
        project=project, recipe=Recipe(**{"steps": 1} | (recipe or {})), **choices
    )


def finish(iteration, *, expect=JobState.DONE):
    run_here(iteration.job_id)
    iteration.refresh_from_db()
    assert iteration.job.state == expect, iteration.job.error
    return iteration


def iterate(project, **choices):
    return finish(start(project, **choices))


def dashboard(client, project):
    response = client.get(f"/api/projects/{project.pk}/dashboard")
    assert response.status_code == 200
    return response.json()


def overall(figures, model, kind="cone"):
    (row,) = (
        row
        for row in figures["scores"]
        if (row["model"], row["kind"], row["eccentricity"]) == (model.pk, kind, "all")
    )
    return row


def proposer(image):
    """The name of what made the image's latest proposal."""
    proposal = image.proposals.latest("pk")
    return proposal.model.name if proposal.model else proposal.origin


def rig_verdict(monkeypatch, *, takes_over):
    """A step or two of training wins or loses by chance. The gate has its own tests in `ml`."""
    from ml import loop

    verdict = loop.Verdict(takes_over, "Decided on training subject S1.")
    monkeypatch.setattr(loop, "judge", lambda *_: verdict)
