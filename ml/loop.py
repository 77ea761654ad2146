"""One round of the loop: hold out, train, and decide whether the new model takes over."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ml.detection.card import read_card
from ml.detection.interface import Detector, Progress, TrainedDetector
from ml.detection.recipes import DEFAULT_ARCHITECTURE
from ml.detection.train import shared_channels, train
from ml.holdout import HoldOut, hold_out
from ml.points import Kind
from ml.replay import replayed
from ml.samples import LabelledImage, Modality
from ml.scoring import Summary, score_kinds, summarise_kinds

DEFAULT_PERCENT = 15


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
        replay=replayed(parent, shared_channels(images, channels)) if parent else (),
    )
    return Round(detector, split, judge(detector, current, split))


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
