"""Choosing images for the queues."""

from functools import cache, partial

from django.db.models import QuerySet

from backend.imaging.channel_sets import channel_set_of
from backend.imaging.models import Image, Status
from backend.imaging.pixels import load_channels
from backend.iterations.library.current import CurrentModels
from backend.iterations.library.model_files import open_detector
from backend.jobs.progress import Stage
from ml.detection.interface import Detector
from ml.samples import Channels
from ml.selection.strategies import Candidate, Strategy, select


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

    choices = select(
        _candidates(among.filter(status=Status.UNLABELLED)),
        count,
        labelled=_candidates(among.exclude(status__in=[Status.UNLABELLED, Status.SKIPPED])),
        detector_for=detector_for,
        strategy=strategy,
        seed=seed,
        on_progress=stage.report,
    )
    return {choice.id: choice.reason for choice in choices}


def _candidates(images: QuerySet[Image]) -> list[Candidate]:
    return [
        Candidate(
            image.pk,
            image.batch.subject.code,
            partial(load_channels, image),
            image.location,
            image.eccentricity_deg,
        )
        for image in images.select_related("batch__subject").order_by("pk")
    ]
