"""The first half of an iteration: a new model, and whether it is to take over."""

import tempfile
import time
from pathlib import Path
from statistics import fmean

from backend.annotations.versions import labelled_image
from backend.imaging.channel_sets import modalities_in
from backend.iterations.labels import version_batches
from backend.iterations.library.current import CurrentModels
from backend.iterations.library.model_files import (
    model_path,
    open_detector,
    store_model,
)
from backend.iterations.models import Iteration, ModelOrigin, TrainedModel, Use
from backend.iterations.training.checkpoints import StoredCheckpoint
from backend.iterations.training.starting_model import starting_model
from backend.jobs.progress import Pace, Stage
from ml.detection.interface import Progress
from ml.loop import train_round
from ml.samples import LabelledImage

CURVE_POINTS = 120
_SAVE_CURVE_EVERY_S = 1


def train_model(stage: Stage, *, iteration: Iteration) -> TrainedModel:
    """Trains and stores the iteration's model, which stays hidden until the iteration finishes."""
    run, project = stage.run, iteration.project
    images = _load(Stage(run, "Reading the labelled images", 0, stage.start), iteration)
    simulated = set(iteration.used_versions.values_list("version__image__simulated", flat=True))
    current = CurrentModels(project).serving(iteration.channel_set, simulated=all(simulated))
    parent = starting_model(iteration, simulated=all(simulated))
    with tempfile.TemporaryDirectory() as folder, model_path(parent) as parent_path:
        checkpoint = StoredCheckpoint(iteration_id=iteration.pk, path=Path(folder, "checkpoint"))
        result = train_round(
            list(images.values()),
            current=open_detector(current) if current else None,
            parent=parent_path,
            architecture=iteration.architecture,
            preset=iteration.preset,
            options=iteration.options,
            channels=modalities_in(iteration.channel_set),
            seed=iteration.seed,
            steps=iteration.steps,
            simulated=any(simulated),
            on_progress=_Reporter(stage, iteration, checkpoint),
            checkpoint=checkpoint.path,
        )
        result.detector.save(path := Path(folder, "model.safetensors"))
        name = f"Iteration {iteration.number}"
        model = store_model(project=project, path=path, name=name, origin=ModelOrigin.TRAINED)
    # Where a strip of each image is held out, the images are copies, and count as trained on.
    held_out = [pk for pk, image in images.items() if image in result.hold_out.held_out]
    with run.committing():
        model.ready = False
        model.save()
        iteration.model, iteration.parent = model, parent
        iteration.took_over, iteration.verdict = result.verdict.takes_over, result.verdict.reason
        iteration.save()
        iteration.used_versions.filter(version__in=held_out).update(use=Use.HELD_OUT)
    return model


def _load(stage: Stage, iteration: Iteration) -> dict[int, LabelledImage]:
    ids = list(iteration.used_versions.values_list("version", flat=True))
    images: dict[int, LabelledImage] = {}
    for versions in version_batches(ids):
        for version in versions:
            stage.report(len(images), len(ids))
            images[version.pk] = labelled_image(version)
    return images


class _Reporter:
    """Shows each training step: progress, time left, and the loss as a mean over a few steps."""

    def __init__(self, stage: Stage, iteration: Iteration, checkpoint: StoredCheckpoint) -> None:
        self._stage, self._iteration, self._checkpoint = stage, iteration, checkpoint
        self._pace = Pace()
        self._recent: list[float] = []
        self._saved_at = 0.0

    def __call__(self, progress: Progress) -> None:
        step, steps = progress.step, progress.steps
        self._checkpoint.mirror()
        self._recent.append(progress.loss)
        if step % max(1, steps // CURVE_POINTS) == 0 or step == steps:
            # A run that starts again from a checkpoint takes some steps for a second time.
            earlier = [point for point in self._iteration.losses if point[0] < step]
            self._iteration.losses = [*earlier, [step, fmean(self._recent)]]
            self._recent = []
        if step == steps or time.monotonic() - self._saved_at > _SAVE_CURVE_EVERY_S:
            self._saved_at = time.monotonic()
            with self._stage.run.committing():
                self._iteration.save(update_fields=["losses"])
        if step < steps:
            self._stage.report(step, steps, seconds_left=self._pace.seconds_left(step, steps))
        else:
            self._stage.run.report(self._stage.end, "Checking the model on held-out images")
