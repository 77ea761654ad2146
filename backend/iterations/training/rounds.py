"""An iteration's job. Its model, scores, proposals and queues all appear in one transaction."""

from dataclasses import replace

from django.utils import timezone

from backend.accounts.projects import lock_project
from backend.grading.queues import queue_images
from backend.imaging.models import Image, Split, Status
from backend.iterations.figures.reflectivity import measure_checked_images
from backend.iterations.figures.scores import score_model, standing_scores
from backend.iterations.figures.updating import refresh_figures
from backend.iterations.labels import images_in
from backend.iterations.library.current import CurrentModels, make_current, models_for_work
from backend.iterations.models import (
    CurrentModel,
    Iteration,
    Selection,
    TrainedModel,
    Use,
    UsedVersion,
)
from backend.iterations.proposing.cold_start import prepare_images
from backend.iterations.proposing.detecting import Found, detect_images, save_proposals
from backend.iterations.proposing.proposals import awaiting_marks, outdated
from backend.iterations.proposing.selecting import choose_images
from backend.iterations.training.checkpoints import delete_checkpoints
from backend.iterations.training.new_model import train_model
from backend.jobs.progress import Stage
from backend.jobs.run import JobRun
from ml.detection.interface import Detection
from ml.errors import InputError
from ml.loop import selection_size
from ml.points import Kind, Points
from ml.selection.strategies import Strategy
from ml.simulator.files import is_simulated


def iterate(run: JobRun) -> None:
    iteration = Iteration.objects.filter(job=run.job).first()
    if iteration is None:
        raise InputError("A later iteration has taken this one's place, or a subject was erased.")
    if iteration.finished_at is None:
        _require_same_images(iteration)
        model = iteration.model or train_model(
            Stage(run, "Training", 0.02, 0.7), iteration=iteration
        )
        _put_to_work(run, iteration, model)
    delete_checkpoints(iteration_id=iteration.pk)
    refresh_figures(Stage(run, "Updating the dashboard", 0.98, 1))


def _put_to_work(run: JobRun, iteration: Iteration, model: TrainedModel) -> None:
    project = run.project
    score_model(Stage(run, "Scoring on the test images", 0.72, 0.82), model=model)
    measure_checked_images(Stage(run, "Measuring reflectivity", 0.82, 0.85))

    models, choice = models_for_work(project), _as_current(iteration, model)
    if iteration.took_over:
        others = [one for one in models.choices if one.channel_set != choice.channel_set]
        models = replace(models, choices=[*others, choice])
    training = images_in(project, Split.TRAIN)
    count = selection_size(
        images=project.images.count(),
        pool=training.filter(status=Status.UNLABELLED).count(),
        percent=iteration.share_percent,
    )
    reasons = choose_images(
        Stage(run, "Choosing the next images", 0.85, 0.94),
        among=training,
        count=count,
        models=models,
        strategy=Strategy(iteration.strategy),
        seed=iteration.seed + iteration.number,
    )
    _detect_for_queues(Stage(run, "Proposing points", 0.94, 0.98), list(reasons), models, model)

    with run.committing():
        lock_project(project=project)
        _require_same_images(iteration)
        model.ready = True
        model.save(update_fields=["ready"])
        if iteration.took_over:
            make_current(
                model=model, channel_set=choice.channel_set, simulated_only=choice.simulated_only
            )
        _publish_proposals(model)
        still_training = set(training.filter(pk__in=reasons).values_list("pk", flat=True))
        reasons = {pk: reason for pk, reason in reasons.items() if pk in still_training}
        queued = queue_images(project=project, reasons=reasons)
        _record(iteration, model, {pk: reasons[pk] for pk in queued})
        # The rest of the pool gets the new model's proposals too, but nobody waits for those.
        prepare_images(project=project, user=run.user)


def _require_same_images(iteration: Iteration) -> None:
    versions = iteration.used_versions.filter(version__image__batch__subject__split=Split.TRAIN)
    if versions.count() != iteration.labelled_images:
        raise InputError(
            "A subject that this iteration learns from has since been erased, or moved to the "
            "test split. Start a new iteration."
        )


def _as_current(iteration: Iteration, model: TrainedModel) -> CurrentModel:
    names = iteration.used_versions.values_list("version__image__name", flat=True)
    simulated_only = Kind.ROD in model.card.kinds and all(map(is_simulated, names))
    return CurrentModel(
        channel_set=iteration.channel_set, model=model, simulated_only=simulated_only
    )


def _detect_for_queues(
    stage: Stage, chosen: list[int], models: CurrentModels, new: TrainedModel
) -> None:
    """What still waits from earlier rounds gets the better proposals too."""
    waiting = awaiting_marks(stage.run.project.images.all())
    wanted = outdated(waiting.filter(pk__in=chosen), models=models, keep_imported=False)
    earlier = outdated(waiting.filter(status=Status.QUEUED), models=models, keep_imported=True)
    wanted[new] += earlier[new]
    for index, (model, ids) in enumerate(wanted.items()):
        # The new model's points are held back, as detections, until it is made known itself.
        images, propose = Image.objects.filter(pk__in=ids), model != new
        detect_images(stage.part(index, len(wanted)), model=model, images=images, propose=propose)


def _publish_proposals(model: TrainedModel) -> None:
    held_back = model.detections.filter(image__batch__subject__split=Split.TRAIN)
    found = [
        Found(
            row.image, Detection(Points.from_bytes(row.points), Points.from_bytes(row.near_misses))
        )
        for row in held_back.select_related("image")
    ]
    save_proposals(model=model, found=found)
    held_back.delete()


def _record(iteration: Iteration, model: TrainedModel, reasons: dict[int, str]) -> None:
    Selection.objects.bulk_create(
        Selection(iteration=iteration, image_id=pk, reason=reason) for pk, reason in reasons.items()
    )
    scored = standing_scores().filter(model=model).values_list("version", flat=True).distinct()
    UsedVersion.objects.bulk_create(
        UsedVersion(iteration=iteration, version_id=pk, use=Use.SCORED) for pk in scored
    )
    iteration.selected_images = len(reasons)
    iteration.finished_at = timezone.now()
    iteration.save(update_fields=["selected_images", "finished_at"])
