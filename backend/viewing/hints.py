"""What the editor is told about a draft: where to look for errors, and how bright its cones are."""

import numpy as np
from numpy.typing import NDArray

from backend.annotations.drafts import draft_marks
from backend.annotations.models import Draft, Proposal
from backend.imaging.models import Channel, Split
from backend.viewing.services import read_rows
from ml.cells import local_spacing_px
from ml.detection.card import ModelCard
from ml.detection.classical import ClassicalDetector
from ml.doubt import Place, doubtful_places
from ml.points import Kind, Points
from ml.reflectivity import Reflectivity, cone_brightness, grouped
from ml.samples import Modality

# A montage is measured in bands of this many rows, with a margin wider than any cone.
BAND_PX = 2048
BAND_MARGIN_PX = 64


def doubts_of(*, draft: Draft) -> tuple[Points, list[Place]]:
    """The draft's points as they now stand, and its doubtful places, worst first."""
    marks = draft_marks(draft)
    proposal = _hinting_proposal(draft)
    places = doubtful_places(
        marks.points,
        draft.image.shape,
        card=_card_of(proposal) if proposal else None,
        near_misses=Points.from_bytes(proposal.near_misses) if proposal else None,
        region=marks.region,
    )
    return marks.points, [place for place in places if place.kind in marks.kinds]


def reflectivity_of(*, draft: Draft) -> tuple[Points, Reflectivity | None]:
    """The cones in the graded region, and their groups."""
    marks, image = draft_marks(draft), draft.image
    cones = marks.points.of_kind(Kind.CONE)
    cones = cones[marks.region.contains(cones.xy, image.shape)]
    confocal = image.channels.filter(modality=Modality.CONFOCAL).first()
    return cones, grouped(_brightness(confocal, cones.xy)) if confocal else None


def _hinting_proposal(draft: Draft) -> Proposal | None:
    # Test labels that a model had guided would flatter it, and a blind grading must stand alone.
    if draft.is_blind or draft.image.batch.subject.split == Split.TEST:
        return None
    return draft.parent.proposal if draft.parent else draft.proposal


def _card_of(proposal: Proposal) -> ModelCard | None:
    if proposal.model:
        return proposal.model.card
    return ClassicalDetector().card if proposal.origin == "classical" else None


def _brightness(confocal: Channel, xy: NDArray[np.float64]) -> NDArray[np.float64]:
    spacing_px = local_spacing_px(xy)
    bands = xy[:, 1].clip(0) // BAND_PX
    brightness = np.zeros(len(xy))
    for band in np.unique(bands).astype(int).tolist():
        top = max(0, band * BAND_PX - BAND_MARGIN_PX)
        bottom = min(confocal.image.height, (band + 1) * BAND_PX + BAND_MARGIN_PX)
        rows = read_rows(channel=confocal, top=top, bottom=bottom)
        these = bands == band
        brightness[these] = cone_brightness(rows, xy[these] - (0, top), spacing_px[these])
    return brightness
