"""Whether an image takes the points that were placed on it, and what becomes of those it has."""

import numpy as np
from scipy.spatial import KDTree

from backend.annotations.models import Origin, Version
from backend.annotations.proposals import models_may_help
from backend.exchange.importing.planned_images import PlannedImage
from backend.imaging.models import Image, Status
from ml.formats.coverage import covers
from ml.formats.placing import SAME_MARK_PX, PlacedPoints, partly_marked
from ml.points import Kind, Points, leading_kind
from ml.regions import Region, Shape
from ml.scoring import Grading

# Coarser than the rounding of ImageJ's single precision, finer than any move by hand.
_SAME_PLACE_PX = 0.01


def decide_points(entry: PlannedImage, *, checked: bool) -> None:
    placed, image = entry.placed, entry.existing
    if placed is None or entry.points_refused:
        return
    entry.notes += placed.notes
    entry.as_proposal = placed.detected or not checked
    with_region = entry.listed or not placed.ungradable.is_whole
    if image and _is_stored(image, placed, as_proposal=entry.as_proposal, with_region=with_region):
        return
    if placed.detected and checked:
        entry.notes.append("Its points are a detector's, which nobody checked: they are proposals.")
    if cause := _why_not(entry, placed):
        entry.notes.append(cause)
        return
    entry.takes_points = True
    if image and image.reference and not entry.as_proposal:
        entry.notes.append("These points become a new version. Its history keeps the last.")
        entry.notes += with_other_kinds(placed, image.reference, entry.shape)[1]


def _why_not(entry: PlannedImage, placed: PlacedPoints) -> str:
    image = entry.existing
    if placed.too_few and not (entry.as_proposal and len(placed.points)):
        return placed.too_few
    if entry.as_proposal and not models_may_help(split=entry.facts.split):
        return (
            "Its points are not imported: a test image never starts from another detector's "
            "proposals, which would flatter that detector."
        )
    if entry.as_proposal and image and image.reference_id:
        return "Its points are not imported as proposals: it has checked points."
    is_under_review = image and image.status in (Status.IN_REVIEW, Status.RETURNED)
    if is_under_review and leading_kind(placed.kinds) not in placed.kinds:
        return "Its points are not imported: they would join cones that are still under review."
    return ""


def with_other_kinds(
    placed: PlacedPoints, reference: Version | None, shape: Shape
) -> tuple[Grading, list[str]]:
    """The new grading, with notes. Kinds that the files do not speak of stay as they are.

    A version has one region, which is the first kind's. Another counts as graded if it fills that.
    """
    new = Grading(placed.points, placed.region, placed.kinds)
    if reference is None:
        return new, []
    old, spoken_of = reference.read_grading(), _kinds_in(placed)
    kept = old.points[~np.isin(old.points.kind, spoken_of)]
    kinds = tuple(kind for kind in old.kinds if kind not in spoken_of)
    if not kinds and not len(kept):
        return new, []
    added = Points(placed.points.records.copy())
    free_ids = np.setdiff1d(np.arange(1, len(added) + len(old.points) + 1), old.points.ids)
    added.ids[:] = free_ids[: len(added)]
    points = Points(np.concatenate([kept.records, added.records]))
    notes = [f"Its {Kind(kind).nouns} stay as they are." for kind in np.unique(kept.kind)]
    if not kinds:
        return Grading(points, new.region, new.kinds), notes
    leading, other = sorted([Grading(kept, old.region, kinds), new], key=lambda each: each.kinds)
    if covers(other.region, leading.region, shape):
        return Grading(points, leading.region, tuple(sorted(kinds + new.kinds))), notes
    return Grading(points, leading.region, leading.kinds), [*notes, partly_marked(other.kinds)]


def _kinds_in(placed: PlacedPoints) -> list[int]:
    return sorted({*placed.kinds, *placed.points.kind.tolist()})


def _is_stored(image: Image, placed: PlacedPoints, *, as_proposal: bool, with_region: bool) -> bool:
    """Whether the image ever had these points: an old file must undo nobody's corrections."""
    if as_proposal:
        return any(
            _same(proposal.read_points(), placed.points)
            and (not with_region or proposal.read_region() == placed.ungradable)
            for proposal in image.proposals.filter(origin="imported")
        )
    for data, outlines in image.versions.exclude(origin=Origin.UNDONE).values_list(
        "points", "region"
    ):
        points, region = Points.from_bytes(data), Region.from_json(outlines)
        points = points[np.isin(points.kind, _kinds_in(placed))]
        if with_region:
            if region == placed.region and _same(points, placed.points):
                return True
        elif _same(points, placed.points) or _same(
            points[region.contains(points.xy, image.shape)], placed.points
        ):
            return True
    return False


def _same(one: Points, other: Points) -> bool:
    """Marks that all but coincide count as one, as they do in a file."""
    if not len(one) or not len(other):
        return len(one) == len(other)
    first, second = (np.column_stack([each.xy, each.kind]) for each in (one, other))
    return bool(
        KDTree(first).query(second)[0].max() < _SAME_PLACE_PX
        and KDTree(second).query(first)[0].max() <= SAME_MARK_PX
    )
