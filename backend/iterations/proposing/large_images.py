"""Choosing a window of a large image for the queues, in place of all of it."""

from collections.abc import Mapping

import shapely
from django.db.models import F

from backend.accounts.projects import lock_project
from backend.annotations.models import Proposal
from backend.annotations.proposals import CLASSICAL, models_may_help
from backend.imaging.models import Image
from backend.imaging.windows import cut_windows, square_on, windows_at
from backend.iterations.library.current import CurrentModels
from backend.iterations.proposing.proposals import propose
from backend.jobs.progress import Stage
from ml.points import Points
from ml.selection.windows import SIDE_PX, window_to_grade
from ml.windows import Cut

# An iteration asks for a window of any image with more pixels than this.
LARGE_PX = (2 * SIDE_PX) ** 2
# Before any iteration, only of an image that nobody would grade whole.
HUGE_PX = 2000**2


def windows_for_large(
    stage: Stage, reasons: Mapping[int, str], *, models: CurrentModels, larger_than_px: int
) -> dict[int, str]:
    """The chosen images' ids and reasons, with a new window in each large image's place.

    The images must have their proposals, and the windows get theirs. An image that has no room
    for a window stays.
    """
    images = stage.run.project.images
    chosen = images.filter(pk__in=reasons, cut_from=None).select_related("batch__subject")
    large = chosen.alias(pixels=F("width") * F("height")).filter(pixels__gt=larger_than_px)
    cuts = {image.pk: cut for image in large if (cut := _window_of(image))}
    if not cuts:
        return dict(reasons)
    with stage.run.committing():
        lock_project(project=stage.run.project)
        windows = cut_windows([(tile, cuts[tile.pk]) for tile in images.filter(pk__in=cuts)])
    instead = {window.cut_from_id: window.pk for window in windows}
    propose(stage, images=images.filter(pk__in=instead.values()), models=models)
    return {instead.get(pk, pk): reason for pk, reason in reasons.items()}


def _window_of(image: Image) -> Cut | None:
    is_training = models_may_help(split=image.batch.subject.split)
    proposals = Proposal.with_unfinished.filter(image=image).order_by("pk")
    proposal = (proposals if is_training else proposals.filter(CLASSICAL)).last()
    if proposal is None:
        return None
    squares = [square_on(image, one) for one in windows_at([image.batch_id])]
    return window_to_grade(
        image.shape,
        proposal.read_points(),
        proposal.read_region(),
        taken=shapely.union_all([shapely.Polygon(), *squares]),
        near_misses=Points.from_bytes(proposal.near_misses) if is_training else None,
        seed=len(squares),
    )
