"""One round of the loop: hold out, train, and decide whether the new model takes over."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from ml.detection.card import read_card
from ml.detection.interface import Detector, Progress, TrainedDetector
from ml.detection.recipes import DEFAULT_ARCHITECTURE
from ml.detection.train import train
from ml.holdout import HoldOut, hold_out
from ml.points import Kind
from ml.samples import LabelledImage, Modality
from ml.scoring import Summary, score_kinds, summarise_kinds

DEFAULT_PERCENT = 15


@dataclass(frozen=True)
class Verdict:
    """The F1s are on the held-out images, averaged over the kinds that were graded."""

    takes_over: bool
    new_f1: float | None
    current_f1: float | None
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
    split = hold_out(images, earlier)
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
    )
    return Round(detector, split, judge(detector, current, split))


def judge(new: Detector, current: Detector | None, split: HoldOut) -> Verdict:
    """A new model takes over only if it is no worse than the current one on the held-out images."""
    new_f1 = _mean_f1(new, split.held_out)
    if current is None:
        return Verdict(True, new_f1, None, "It takes over: there was no model to compare it with.")
    current_f1 = _mean_f1(current, split.held_out)
    if new_f1 is None or current_f1 is None:
        reason = "The current model stays: too few marks could be held out to compare the two."
        return Verdict(False, new_f1, current_f1, reason)
    takes_over = new_f1 >= current_f1
    outcome = "It takes over" if takes_over else "The current model stays"
    reason = (
        f"{outcome}: the new model's F1 is {new_f1:.4f}, against the current one's "
        f"{current_f1:.4f}, on {split.description}."
    )
    if not split.fair:
        reason += " An earlier model trained on these same images, so both figures are too kind."
    return Verdict(takes_over, new_f1, current_f1, reason)


def evaluate(detector: Detector, images: Iterable[LabelledImage]) -> dict[Kind, Summary]:
    return summarise_kinds(
        score_kinds(image, detector.detect(image.channels).points) for image in images
    )


def _mean_f1(detector: Detector, images: Sequence[LabelledImage]) -> float | None:
    # A kind with no true marks is left out, so that both models are averaged over the same kinds.
    summaries = evaluate(detector, images).values()
    rated = [one.f1 or 0.0 for one in summaries if one.recall is not None]
    return fmean(rated) if rated else None
