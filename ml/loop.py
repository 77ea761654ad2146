"""One round of the loop: hold out, train, and decide whether the new model takes over."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ml.detection.card import read_card
from ml.detection.interface import Detector, Progress, TrainedDetector
from ml.detection.recipes import DEFAULT_ARCHITECTURE
from ml.detection.tiling import Tile, origin
from ml.detection.train import shared_channels, train
from ml.holdout import HoldOut, hold_out
from ml.points import Kind
from ml.replay import replayed
from ml.samples import LabelledImage, Modality
from ml.scoring import Summary, score_kinds, summarise_kinds
from ml.selection.appearance import WINDOW_PX
from ml.selection.signs import errors_per_cell, standing_out_from

DEFAULT_PERCENT = 15
_IMAGES_PER_SUBJECT = 4


@dataclass(frozen=True)
class Verdict:
    takes_over: bool
    reason: str


@dataclass(frozen=True, eq=False)
class Round:
    detector: TrainedDetector
    hold_out: HoldOut
    verdict: Verdict


def selection_size(*, images: int, pool: int, percent: float = DEFAULT_PERCENT) -> int:
    """A share of all the project's images, rounded up. The last round takes what is left."""
    # Without the inner rounding, 8.8% of 375 would be 33.00000000000001, and so 34.
    return min(pool, math.ceil(round(images * percent / 100, 9)))


def train_round(
    images: Sequence[LabelledImage],
    *,
    current: Detector | None,
    parent: Path | None,
    architecture: str = DEFAULT_ARCHITECTURE,
    preset: str | None = None,
    options: Mapping[str, str] | None = None,
    channels: Sequence[Modality] | None = None,
    seed: int = 0,
    steps: int | None = None,
    simulated: bool = False,
    on_progress: Callable[[Progress], None] = lambda _: None,
    checkpoint: Path | None = None,
) -> Round:
    """`images` are all the labelled training images. `current` is the model to beat, if any."""
    earlier = ([current.card] if current else []) + ([read_card(parent)] if parent else [])
    split = hold_out(
        images, earlier, unmastered=unmastered_subjects(current, images) if current else ()
    )
    detector = train(
        split.training,
        split.held_out,
        architecture=architecture,
        preset=preset,
        options=options,
        channels=channels,
        parent=parent,
        seed=seed,
        steps=steps,
        simulated=simulated,
        on_progress=on_progress,
        checkpoint=checkpoint,
        replay=replayed(parent, shared_channels(images, channels)) if parent else (),
    )
    return Round(detector, split, judge(detector, current, split))


def unmastered_subjects(detector: Detector, images: Sequence[LabelledImage]) -> set[str]:
    """Those in whom the detector makes far more errors than in the others, by a few images each."""
    subjects = defaultdict(list)
    for image in images:
        if len(image.points):
            subjects[image.subject].append(image)
    if len(subjects) < 2:
        return set()
    rates = {}
    for subject, own in subjects.items():
        sample = map(_part_with_marks, own[:: math.ceil(len(own) / _IMAGES_PER_SUBJECT)])
        scores = evaluate(detector, sample).values()
        rates[subject] = errors_per_cell(
            sum(one.false_positives + one.false_negatives for one in scores),
            sum(one.true_positives + one.false_negatives for one in scores),
        )
    limit = standing_out_from([*rates.values()])
    return {subject for subject, rate in rates.items() if rate > limit}


def _part_with_marks(image: LabelledImage) -> LabelledImage:
    """A window of the image, so that a montage costs no more than a frame."""
    xy = image.points.xy
    graded = xy[image.region.contains(xy, image.shape)]
    x, y = (graded[len(graded) // 2] if len(graded) else xy[0]).astype(int)
    window = Tile(y, y, x, x).window(WINDOW_PX // 2, image.shape)
    rows, columns = window
    points = image.points[Tile(rows.start, rows.stop, columns.start, columns.stop).holds(xy)]
    points.xy[:] -= origin(window)
    return replace(
        image,
        channels={one: pixels[window] for one, pixels in image.channels.items()},
        points=points,
        region=image.region.shifted(-origin(window)),
    )


def judge(new: Detector, current: Detector | None, split: HoldOut) -> Verdict:
    """A new model takes over only if it is no worse, for each kind, on the held-out images."""
    ours = _f1s(new, split.held_out)
    if current is None:
        return Verdict(True, "It takes over: there was no model to compare it with.")
    theirs = _f1s(current, split.held_out)
    if lost := [kind for kind in current.card.kinds if kind not in new.card.kinds]:
        noun = lost[0].traits.noun
        return Verdict(False, f"The current model stays: it finds {noun}s, and the new one cannot.")
    if not ours or any(kind not in ours for kind in current.card.kinds if kind in split.kinds):
        reason = "The current model stays: too few marks could be held out to compare the two."
        return Verdict(False, reason)
    takes_over = all(ours[kind] >= theirs[kind] for kind in ours)
    figures = "; ".join(
        f"for {kind.traits.noun}s " * (len(ours) > 1)
        + f"the new model's F1 is {ours[kind]:.4f}, against the current one's {theirs[kind]:.4f}"
        for kind in ours
    )
    outcome = "It takes over" if takes_over else "The current model stays"
    reason = f"{outcome}: {figures}, on {split.description}."
    if not split.fair:
        reason += " An earlier model trained on these same images, so both figures are too kind."
    return Verdict(takes_over, reason)


def evaluate(detector: Detector, images: Iterable[LabelledImage]) -> dict[Kind, Summary]:
    return summarise_kinds(
        score_kinds(image, detector.detect(image.channels).points) for image in images
    )


def _f1s(detector: Detector, images: Sequence[LabelledImage]) -> dict[Kind, float]:
    """Of the kinds that have true marks, so that any two models are scored on the same ones."""
    summaries = evaluate(detector, images).items()
    return {kind: one.f1 or 0.0 for kind, one in summaries if one.recall is not None}
