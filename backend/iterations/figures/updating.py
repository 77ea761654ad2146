"""Keeping the dashboard's figures in step with the labels."""

from contextlib import suppress

from backend.accounts.models import Project
from backend.errors import ConflictError
from backend.iterations.figures import summaries
from backend.iterations.figures.census import Census, take_census
from backend.iterations.figures.reflectivity import measure_checked_images
from backend.iterations.figures.scores import score_model
from backend.iterations.models import Figures
from backend.jobs.models import ACTIVE, Job, JobState
from backend.jobs.progress import Stage
from backend.jobs.run import JobRun
from backend.jobs.services import start_job


def figures_and_update(*, project: Project, census: Census) -> tuple[Figures, Job | None]:
    """The stored figures and, if they are out of date, the job that is to mend them."""
    figures, fingerprint = Figures.objects.filter(project=project).first(), census.fingerprint
    if figures is None and not census.images:
        return Figures(project=project), None
    figures = figures or Figures(project=project)
    if figures.fingerprint == fingerprint:
        return figures, None
    jobs = project.jobs.filter(kind__in=["figures", "prepare"]).order_by("pk")
    if job := jobs.filter(state__in=ACTIVE).last():
        return figures, job
    # What went wrong once would go wrong at every visit, so a lead decides when to try again.
    job = jobs.filter(arguments__fingerprint=fingerprint).last()
    if job and job.state != JobState.DONE:
        return figures, job
    with suppress(ConflictError):
        arguments = {"fingerprint": fingerprint}
        start_job(project=project, kind="figures", arguments=arguments, exclusive_key="figures")
    return figures, jobs.last()


def update(run: JobRun, *, fingerprint: str) -> None:
    refresh_figures(Stage(run, "Scoring the models against the latest labels"))


def refresh_figures(stage: Stage) -> None:
    project = stage.run.project
    # Taken first: if labels change meanwhile, the figures will be seen to be out of date.
    fingerprint = take_census(project).fingerprint
    models = list(project.trained_models.all())
    for index, model in enumerate(models):
        score_model(stage.part(index, len(models) + 1), model=model)
    measure_checked_images(stage.part(len(models), len(models) + 1))
    figures = {
        "fingerprint": fingerprint,
        "scores": summaries.score_rows(project),
        "overlaps": summaries.overlap_rows(project),
        "corrections": summaries.correction_rows(project),
        "reflectivity": summaries.reflectivity_rows(project),
    }
    with stage.run.committing():
        Figures.objects.update_or_create(project=project, defaults=figures)
