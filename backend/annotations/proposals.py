"""Detectors' points, and which of them a draft may start from."""

from collections.abc import Sequence
from typing import Literal

from backend.annotations.marks import labels
from backend.annotations.models import Proposal
from backend.imaging.models import Image, Split
from backend.imaging.pixels import load_channels
from ml.detection.classical import ClassicalDetector
from ml.points import Kind, Points

# The classical detector takes a second or two on this many, which a grader can wait for.
MOST_PIXELS_ON_OPENING = 4_000_000


def record_proposal(
    *,
    image: Image,
    points: Points,
    kinds: Sequence[Kind],
    origin: Literal["imported", "classical", "model"],
    model_id: int | None = None,
    near_misses: Points | None = None,
) -> Proposal:
    """Changes no draft and no version: a draft that nobody has edited takes it up on opening."""
    return Proposal.objects.create(
        image=image,
        origin=origin,
        model_id=model_id,
        points=points.to_bytes(),
        near_misses=(near_misses or Points.empty()).to_bytes(),
        kinds=labels(kinds),
    )


def starting_proposal(*, image: Image, blind: bool = False) -> Proposal | None:
    proposals = image.proposals.defer("points", "near_misses")
    # Test labels that began as a model's would flatter it. And a model that has learned from the
    # first grader's marks would show them to the second.
    if blind or image.batch.subject.split == Split.TEST:
        proposals = proposals.filter(origin="classical")
    return proposals.order_by("pk").last()


def propose_if_missing(*, image: Image, blind: bool) -> None:
    """So that a grader who is ahead of the workers does not face a bare image."""
    if image.width * image.height > MOST_PIXELS_ON_OPENING:
        return
    if starting_proposal(image=image, blind=blind):
        return
    detector = ClassicalDetector()
    found = detector.detect(load_channels(image))
    record_proposal(
        image=image,
        points=found.points,
        near_misses=found.near_misses,
        kinds=detector.card.kinds,
        origin="classical",
    )
