"""Fits the weights in ml/doubt/risk.py by logistic regression, on the training images."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks.cunefare import FOLDERS, load
from benchmarks.doubt import Walk
from benchmarks.models import trained
from ml.detection.areas.network import AreaNetworks
from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detector
from ml.detection.starters import starter
from ml.doubt.risk import evidence
from ml.doubt.suspects import Why, suspects
from ml.samples import LabelledImage

_STEPS = 600
Fold = tuple[Detector, Sequence[LabelledImage]]


def trained_folds() -> Iterator[Fold]:
    """The starters, and for each half of the subjects a model that learned from the other half."""
    for modality in FOLDERS:
        images = load(modality, "training")
        subjects = sorted({image.subject for image in images})
        yield starter(modality), images[::2]
        for half in (0, 1):
            unseen = subjects[half::2]
            others = [one for one in images if one.subject not in unseen]
            model = trained(f"{modality}-half-{half}", others, steps=_STEPS, areas=AreaNetworks([]))
            yield model, [one for one in images if one.subject in unseen][::2]


def examples(fold: Fold) -> tuple[NDArray[np.void], NDArray[np.bool_], NDArray[np.float64]]:
    (detector, images), parts = fold, []
    for image in images:
        found, card = detector.detect(image.channels), detector.card
        these = suspects(
            found.points, image.shape, card=card, near_misses=found.near_misses, region=None
        )
        parts.append((these, Walk(image, found, card).is_error(these["xy"], these["index"])))
    every, wrong = map(np.concatenate, zip(*parts, strict=True))
    # Each fold counts the same, or the one with the noisiest marks would decide.
    return every, wrong, np.full(len(every), 500 / wrong.sum())


def regression(
    found: NDArray[np.void], is_error: NDArray[np.bool_], say: NDArray[np.float64]
) -> tuple[float, ...]:
    rows, signs = evidence(found), np.where(is_error, -1, 1)
    fit = minimize(
        lambda w: np.logaddexp(0, signs * (rows @ w)) @ say + 0.01 * w @ w, [0] * rows.shape[1]
    )
    return tuple((fit.x.round(1) + 0).tolist())


if __name__ == "__main__":
    classical = [(ClassicalDetector(), load(one, "training")[::2]) for one in FOLDERS]
    for folds in (trained_folds(), classical):
        every, wrong, say = map(np.concatenate, zip(*map(examples, folds), strict=True))
        print("{")
        for why in Why:
            if (these := every["why"] == why).any():
                print(f"    Why.{why.name}: {regression(every[these], wrong[these], say[these])},")
        print("}")
