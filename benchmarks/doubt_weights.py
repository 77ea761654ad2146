"""Fits ml.doubt.WEIGHTS by logistic regression, on training subjects that a model has not seen."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial import KDTree

from benchmarks.cunefare import FOLDERS, load
from benchmarks.doubt import HEADING, Walk, cells
from benchmarks.markdown import print_table
from benchmarks.models import trained
from ml.detection.card import ModelCard
from ml.detection.interface import Detection
from ml.doubt import Why, suspects
from ml.samples import LabelledImage
from ml.scoring import counts

STEPS = 600
Fold = tuple[str, list[LabelledImage], list[Detection], ModelCard]


def folds() -> Iterator[Fold]:
    """Each half of the training subjects, marked by a model that learned from the other half."""
    for modality in FOLDERS:
        images = load(modality, "training")
        subjects = sorted({image.subject for image in images})
        for half in (0, 1):
            name, unseen = f"{modality}-half-{half}", subjects[half::2]
            model = trained(name, [one for one in images if one.subject not in unseen], steps=STEPS)
            judged = [one for one in images if one.subject in unseen]
            yield name, judged, [model.detect(one.channels) for one in judged], model.card


def examples(fold: Fold) -> Iterator[tuple[NDArray[np.void], NDArray[np.bool_]]]:
    _, images, detections, card = fold
    for image, detection in zip(images, detections, strict=True):
        points, near_misses = detection.points, detection.near_misses
        found = suspects(points, image.shape, card=card, near_misses=near_misses, region=None)
        found, errors = found[counts(found["xy"], image.shape)], Walk(image, detection, card)
        is_missing = KDTree(errors.missed_xy).query(found["xy"])[0] <= errors.tolerance_px
        yield (
            found,
            np.where(found["index"] >= 0, np.isin(found["index"], errors.false), is_missing),
        )


def regression(
    found: NDArray[np.void], is_error: NDArray[np.bool_], say: NDArray[np.float64]
) -> list[float]:
    evidence = np.column_stack([np.ones(len(found)), found["margin"], found["room"]])
    signs = np.where(is_error, -1, 1)
    fit = minimize(lambda w: np.logaddexp(0, signs * (evidence @ w)) @ say + 0.01 * w @ w, [0] * 3)
    return fit.x.round(1).tolist()


if __name__ == "__main__":
    halves = list(folds())
    parts = []
    for fold in halves:
        found, wrong = map(np.concatenate, zip(*examples(fold), strict=True))
        # Each half counts the same, or the one with the noisiest marks would decide.
        parts.append((found, wrong, np.full(len(found), 500 / wrong.sum())))
    everything, wrong, say = map(np.concatenate, zip(*parts, strict=True))
    for why in Why:
        these = everything["why"] == why
        print(why.name, regression(everything[these], wrong[these], say[these]))
    rows = (
        [name, *cells([Walk(*one, card) for one in zip(images, detections, strict=True)])]
        for name, images, detections, card in halves
    )
    print_table(["With the present weights", *HEADING], rows)
