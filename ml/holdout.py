"""Which labelled training images a round keeps back, to tune thresholds and to judge its model."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import shapely
from numpy.typing import NDArray

from ml.detection.card import ModelCard, pixel_checksum
from ml.points import Kind
from ml.regions import Region
from ml.samples import LabelledImage

SHARE = 0.2
FEWEST_SUBJECTS = 3
# Just over half, so that one of two like locations can be spared.
_MAX_SHARE_OF_MARKS = 0.6


class Basis(StrEnum):
    SUBJECTS = "subjects"
    LOCATIONS = "locations"
    STRIP = "strip"


@dataclass(frozen=True, eq=False)
class HoldOut:
    training: Sequence[LabelledImage]
    held_out: Sequence[LabelledImage]
    basis: Basis
    # False where an earlier model has trained on the held-out images, for want of any others.
    fair: bool
    description: str

    @property
    def kinds(self) -> set[Kind]:
        """Those that were graded anywhere."""
        return {kind for image in (*self.training, *self.held_out) for kind in image.kinds}


@dataclass(frozen=True, eq=False)
class _Record:
    """One image, and what earlier models have done with it."""

    image: LabelledImage
    marks: NDArray[np.intp]  # graded marks of each kind
    trained_on: bool
    held_before: bool
    subject_known: bool


def hold_out(
    images: Sequence[LabelledImage],
    earlier: Sequence[ModelCard] = (),
    *,
    unmastered: Collection[str] = (),
) -> HoldOut:
    """Keeps back a fifth of the subjects; failing that, of the locations; failing that, a strip.

    `earlier` are the models that the new one starts from or is compared with. What they held out
    stays held out, and what they trained on is used only when nothing else is left.

    The `unmastered` subjects are divided apart from the rest. Otherwise they might all be held out
    and never learned, or none, and then nothing would show that learning them had paid.
    """
    hard = [image for image in images if image.subject in unmastered]
    usual = [image for image in images if image.subject not in unmastered]
    if not hard or not usual:
        return _divided(images, earlier)
    most, apart = _divided(usual, earlier), _divided(hard, earlier)
    return HoldOut(
        [*most.training, *apart.training],
        [*most.held_out, *apart.held_out],
        most.basis,
        most.fair and apart.fair,
        f"{most.description}, and a part of the subjects that had the most errors",
    )


def _divided(images: Sequence[LabelledImage], earlier: Sequence[ModelCard]) -> HoldOut:
    records = _records(images, earlier)
    subjects = _grouped(records, lambda image: image.subject)
    locations = _grouped(records, lambda image: f"{image.subject}/{image.location or image.name}")
    unlearned = [group for group in subjects if _is_unlearned_subject(group)]
    unseen = [group for group in locations if not any(one.trained_on for one in group)]
    for basis, eligible, groups, fair in (
        (Basis.SUBJECTS, unlearned if len(subjects) >= FEWEST_SUBJECTS else [], subjects, True),
        (Basis.LOCATIONS, unseen, locations, True),
        (Basis.LOCATIONS, locations, locations, False),
    ):
        if held := _spare(eligible, max(1, round(SHARE * len(groups))), records):
            training = [one.image for one in records if one not in held]
            held_out = [one.image for one in records if one in held]
            return HoldOut(training, held_out, basis, fair, _described(held_out, basis))
    left, right = zip(*map(_cut, images), strict=True) if images else ((), ())
    fair = not any(one.trained_on for one in records)
    return HoldOut(left, right, Basis.STRIP, fair, _described(right, Basis.STRIP))


def _described(held_out: Sequence[LabelledImage], basis: Basis) -> str:
    subjects = sorted({image.subject for image in held_out})
    images = f"{len(held_out)} held-out image{'s' * (len(held_out) > 1)}"
    return {
        Basis.SUBJECTS: f"{images} of training subject{'s' * (len(subjects) > 1)} "
        + ", ".join(subjects),
        Basis.LOCATIONS: f"{images} (by retinal location: too few subjects can be spared)",
        Basis.STRIP: "a held-out strip of each image (no whole location can be spared)",
    }[basis]


def _records(images: Sequence[LabelledImage], earlier: Sequence[ModelCard]) -> list[_Record]:
    held = {checksum for card in earlier for checksum in card.held_out_checksums}
    trained = set().union(
        *({*card.pixel_checksums} - {*card.held_out_checksums} for card in earlier)
    )
    records = []
    for image in images:
        checksums = {pixel_checksum(pixels) for pixels in image.channels.values()}
        graded = image.points[_graded(image)]
        marks = np.bincount(graded.kind, minlength=len(Kind))
        records.append(
            _Record(
                image,
                marks,
                bool(checksums & trained),
                bool(checksums & held),
                any(card.learned_subject(image.subject) for card in earlier),
            )
        )
    return records


def _graded(image: LabelledImage) -> NDArray[np.bool_]:
    points = image.points
    return image.region.contains(points.xy, image.shape) & np.isin(points.kind, image.kinds)


def _grouped(records: list[_Record], name: Callable[[LabelledImage], str]) -> list[list[_Record]]:
    """In an order that is arbitrary, and yet the same whatever other images there are."""
    groups = defaultdict(list)
    for record in records:
        groups[hashlib.sha256(name(record.image).encode()).digest()].append(record)
    return [groups[digest] for digest in sorted(groups)]


def _is_unlearned_subject(group: list[_Record]) -> bool:
    if any(one.trained_on for one in group):
        return False
    # A model that names the subject without having held it out trained on other images of it.
    return not group[0].subject_known or any(one.held_before for one in group)


def _spare(eligible: list[list[_Record]], wanted: int, everything: list[_Record]) -> set[_Record]:
    """Groups that have marks to be judged on, and that leave enough of each kind to learn."""
    spare = sum((one.marks for one in everything), np.zeros(len(Kind))) * _MAX_SHARE_OF_MARKS
    held: list[list[_Record]] = []
    for group in sorted(eligible, key=lambda group: not any(one.held_before for one in group)):
        marks = np.sum([one.marks for one in group], axis=0)
        is_needed = len(held) < wanted or any(one.held_before for one in group)
        if is_needed and marks.any() and (marks <= spare).all():
            held.append(group)
            spare = spare - marks
    return {one for group in held for one in group}


def _cut(image: LabelledImage) -> tuple[LabelledImage, LabelledImage]:
    """The image twice, graded only to the left and only to the right of a line."""
    height, width = image.shape
    x = image.points.xy[_graded(image), 0]
    line = float(np.quantile(x, 1 - SHARE)) + 0.01 if len(x) else width * (1 - SHARE)

    def only(edge: float) -> LabelledImage:
        side = shapely.box(line, -1, edge, height) & Region(image.region.graded).geometry(
            image.shape
        )
        return replace(image, region=image.region.graded_only_in(side))

    return only(-1), only(width)
