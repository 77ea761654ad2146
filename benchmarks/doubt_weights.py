"""Fits ml.doubt.WEIGHTS by logistic regression, on training subjects that a model has not seen."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial import KDTree

from benchmarks.cunefare import FOLDERS, load
from benchmarks.doubt import HEADING, Errors, measure
from benchmarks.markdown import print_table
from benchmarks.models import trained
from ml.detection.card import ModelCard
from ml.detection.interface import Detection
from ml.doubt import Why, suspects
from ml.samples import LabelledImage
from ml.scoring import counts

STEPS = 300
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
        found, errors = found[counts(found["xy"], image.shape)], Errors(image, points)
        is_missing = KDTree(errors.missed_xy).query(found["xy"])[0] <= errors.tolerance_px
        yield (
            found,
            np.where(found["index"] >= 0, np.isin(found["index"], errors.false), is_missing),
        )


def regression(found: NDArray[np.void], is_error: NDArray[np.bool_]) -> list[float]:
    evidence = np.column_stack([np.ones(len(found)), found["margin"], found["room"]])
    signs = np.where(is_error, -1, 1)
    fit = minimize(lambda w: np.logaddexp(0, signs * (evidence @ w)).sum() + 0.01 * w @ w, [0] * 3)
    return fit.x.round(1).tolist()


if __name__ == "__main__":
    halves = list(folds())
    parts = [part for fold in halves for part in examples(fold)]
    everything, wrong = map(np.concatenate, zip(*parts, strict=True))
    for why in Why:
        these = everything["why"] == why
        print(why.name, regression(everything[these], wrong[these]))
    print_table(
        ["With the present weights", *HEADING], ([n, *measure(*f).cells] for n, *f in halves)
    )
