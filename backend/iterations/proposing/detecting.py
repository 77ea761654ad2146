"""Running a detector over many images, on as many workers as are free."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from backend.annotations.models import Proposal
from backend.annotations.proposals import record_proposal
from backend.imaging.models import Image, Split
from backend.imaging.pixels import load_channels
from backend.iterations.labels import images_in
from backend.iterations.library.model_files import open_detector
from backend.iterations.models import StoredDetection, TrainedModel
from backend.jobs.fan_out import fan_out
from backend.jobs.progress import Stage
from backend.jobs.run import JobRun
from ml.detection.card import pixel_checksum
from ml.detection.interface import Detection
from ml.points import Kind

# A part must outlast the few seconds that a worker needs to start a process for it.
PART_PIXELS = 30_000_000
# What it costs to open an image at all, as pixels.
_OVERHEAD_PIXELS = 40_000
_SAVE_EVERY_S = 2


@dataclass(frozen=True)
class Found:
    image: Image
    detection: Detection
    learned: bool = False


def detect_images(
    stage: Stage, *, model: TrainedModel | None, images: QuerySet[Image], propose: bool
) -> None:
    """The points become the images' proposals, or else stored detections that graders never see."""
    parts = list(_parts(images))
    if len(parts) == 1:
        _detect(stage, model, parts[0], propose)
    elif parts:
        shared = {"model_id": model.pk if model else None, "propose": propose}
        fan_out(
            stage,
            kind="detect",
            parts=[{**shared, "image_ids": ids} for ids in parts],
        )


def detect_part(run: JobRun, *, model_id: int | None, image_ids: list[int], propose: bool) -> None:
    model = TrainedModel.with_unfinished.get(pk=model_id) if model_id else None
    _detect(Stage(run, "Finding cells"), model, image_ids, propose)


def save_proposals(*, model: TrainedModel | None, found: Sequence[Found]) -> None:
    """Call it in a transaction. A model's proposal replaces older ones that nobody has opened."""
    ids = [one.image.pk for one in found]
    kinds = model.card.kinds if model else (Kind.CONE,)
    if model:
        # A subject may have moved to the test split while the detector worked.
        training = images_in(model.project, Split.TRAIN).filter(pk__in=ids)
        ids = list(training.values_list("pk", flat=True))
        idle = Image.objects.filter(pk__in=ids).select_for_update(skip_locked=True)
        older = Proposal.objects.filter(image__in=list(idle.values_list("pk", flat=True)))
        older.filter(origin="model", image__drafts=None, image__versions=None).only("pk").delete()
    for one in found:
        if one.image.pk in ids:
            record_proposal(
                image=one.image,
                points=one.detection.points,
                near_misses=one.detection.near_misses,
                kinds=kinds,
                origin="model" if model else "classical",
                model_id=model.pk if model else None,
            )


def _parts(images: QuerySet[Image]) -> Iterator[list[int]]:
    part: list[int] = []
    pixels = 0
    for pk, width, height in images.order_by("pk").values_list("pk", "width", "height"):
        part.append(pk)
        pixels += width * height + _OVERHEAD_PIXELS
        if pixels >= PART_PIXELS:
            yield part
            part, pixels = [], 0
    if part:
        yield part


def _detect(stage: Stage, model: TrainedModel | None, ids: Sequence[int], propose: bool) -> None:
    stage.report(0)
    detector = open_detector(model)
    known = set() if propose else set(detector.card.pixel_checksums)
    images = list(stage.run.project.images.filter(pk__in=ids).prefetch_related("channels"))
    found: list[Found] = []
    saved_at = time.monotonic()
    for done, image in enumerate(images, start=1):
        channels = load_channels(image)
        learned = bool(known) and any(pixel_checksum(one) in known for one in channels.values())
        found.append(Found(image, detector.detect(channels), learned))
        stage.report(done, len(images))
        if done == len(images) or time.monotonic() - saved_at > _SAVE_EVERY_S:
            _save(stage.run, model, found, propose)
            found, saved_at = [], time.monotonic()


def _save(run: JobRun, model: TrainedModel | None, found: list[Found], propose: bool) -> None:
    with run.committing():
        images = run.project.images.filter(pk__in=[one.image.pk for one in found])
        left = set(images.values_list("pk", flat=True))
        found = [one for one in found if one.image.pk in left]
        if propose:
            save_proposals(model=model, found=found)
            return
        assert model is not None
        rows = [
            StoredDetection(
                model=model,
                image=one.image,
                points=one.detection.points.to_bytes(),
                near_misses=one.detection.near_misses.to_bytes(),
                learned=one.learned,
            )
            for one in found
        ]
        StoredDetection.objects.bulk_create(rows, ignore_conflicts=True)
