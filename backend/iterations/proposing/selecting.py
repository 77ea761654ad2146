"""Choosing images for the queues."""

from collections.abc import Mapping
from functools import cache, partial

from django.db.models import F, QuerySet

from backend.accounts.models import Project
from backend.annotations.comparison import ALL_NET_CORRECTIONS
from backend.imaging.channel_sets import channel_set_of
from backend.imaging.derived import channels_to_measure
from backend.imaging.models import Image, Status
from backend.iterations.library.current import CurrentModels
from backend.iterations.library.model_files import open_detector
from backend.jobs.progress import Stage
from ml.detection.interface import Detector
from ml.samples import Channels
from ml.selection.candidates import Candidate
from ml.selection.signs import errors_per_cell
from ml.selection.strategies import Strategy, select


def choose_images(
    stage: Stage,
    *,
    among: QuerySet[Image],
    count: int,
    models: CurrentModels,
    strategy: Strategy,
    seed: int = 0,
) -> dict[int, str]:
    """The ids of unlabelled images, most useful first, each with the reason for it."""
    if count <= 0:
        return {}
    opened = cache(open_detector)
    simulated = not among.filter(simulated=False).exists()

    def detector_for(channels: Channels) -> Detector:
        return opened(models.serving(channel_set_of(channels), simulated=simulated))

    labelled = among.exclude(status__in=[Status.UNLABELLED, Status.SKIPPED])
    choices = select(
        _candidates(among.filter(status=Status.UNLABELLED), {}),
        count,
        labelled=_candidates(labelled, _latest_corrections(stage.run.project, labelled)),
        detector_for=detector_for,
        strategy=strategy,
        seed=seed,
        on_progress=stage.report,
    )
    return {choice.id: choice.reason for choice in choices}


def _latest_corrections(project: Project, images: QuerySet[Image]) -> dict[int, float]:
    """The corrections per cell of each image that was graded since the last iteration."""
    corrected = images.filter(reference__net_corrections__isnull=False)
    if last := project.iterations.exclude(finished_at=None).order_by("number").last():
        corrected = corrected.filter(reference__created_at__gte=last.finished_at)
    rows = corrected.values_list("pk", ALL_NET_CORRECTIONS, F("reference__graded_point_count"))
    return {pk: errors_per_cell(corrections, cells) for pk, corrections, cells in rows}


def _candidates(images: QuerySet[Image], corrections: Mapping[int, float]) -> list[Candidate]:
    return [
        Candidate(
            image.pk,
            image.batch.subject.code,
            partial(channels_to_measure, image),
            image.location,
            image.eccentricity_deg,
            corrections.get(image.pk),
        )
        for image in images.select_related("batch__subject").order_by("pk")
    ]
