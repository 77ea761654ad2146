"""The rules of the outlook, on rows such as the dashboard holds."""

from types import SimpleNamespace

import pytest

from backend.analysis.dashboard.outlook import forecast, progress
from ml.points import Kind

CELLS = 5000


def score(model, f1, kind="cone"):
    errors = round(CELLS * (1 - f1))
    where = {"model": model, "channel_set": "confocal", "eccentricity": "all", "kind": kind}
    counts = {"false_positives": errors, "false_negatives": errors}
    return where | counts | {"f1": f1, "images": 20, "true_positives": CELLS - errors}


def graded(model, rate, images=10):
    counts = {"images": images, "cells": 200 * images, "per_100_cells": rate}
    return counts | {"model": model, "channel_set": "confocal"}


def expected(corrections, f1s):
    current = SimpleNamespace(pk=1, card=SimpleNamespace(kinds=[Kind.CONE]))
    scores = [score(model, f1) for model, f1 in enumerate(f1s)]
    found = forecast(corrections=corrections, scores=scores, in_use={"confocal": current})
    return found and found.per_100_cells


@pytest.mark.parametrize(
    ("corrections", "f1s", "rate"),
    [
        ([], [], None),
        ([], [0.9, 0.98], 4),
        ([graded(0, 12)], [], 12),
        ([graded(0, 12)], [0.9, 0.95], 6),
        ([graded(0, 12), graded(1, 3)], [0.9, 0.95], 3),
        ([graded(0, 12, images=9), graded(1, 26, images=1)], [0.9, 0.95], 8),
        ([graded(0, None, images=0)], [], None),
    ],
)
def test_the_forecast_is_the_latest_corrections_scaled_to_the_current_model(corrections, f1s, rate):
    assert expected(corrections, f1s) == (rate and pytest.approx(rate, rel=0.01))


def trend(labels, f1s, corrections=(), more_scores=()):
    iterations = [
        SimpleNamespace(
            number=number,
            finished_at=True,
            channel_set="confocal",
            parent_id=number - 1,
            model_id=number,
            labelled_images=count,
        )
        for number, count in enumerate(labels, start=1)
    ]
    scores = [*(score(model, f1) for model, f1 in enumerate(f1s)), *more_scores]
    found = progress(iterations=iterations, scores=scores, corrections=corrections)
    return found and (found.trend, found.added_images)


@pytest.mark.parametrize(
    ("labels", "f1s", "verdict"),
    [
        ([], [0.9], None),
        ([10, 20], [], None),
        ([10], [0.9, 0.95], ("helping", 10)),
        ([10], [0.99, 0.99], None),
        ([10, 10, 10], [0.99] * 4, None),
        ([10, 20], [0.994, 0.9942, 0.9938], ("stopped", 20)),
        ([10, 20, 30], [0.8, 0.9, 0.95, 0.95], ("helping", 20)),
        ([10, 20, 30], [0.8, 0.95, 0.951, 0.94], ("stopped", 20)),
        ([200, 201, 202], [0.8, 0.95, 0.95, 0.95], ("helping", 202)),
    ],
)
def test_grading_has_stopped_helping_when_two_rounds_of_new_labels_gain_little(
    labels, f1s, verdict
):
    assert trend(labels, f1s) == verdict


def test_it_has_not_stopped_while_corrections_fall_or_another_kind_gains():
    level = ([10, 20], [0.99] * 3)
    rods = [score(model, f1, "rod") for model, f1 in enumerate([0.6, 0.7, 0.8])]

    assert trend(*level, [graded(0, 9), graded(1, 4)]) is None
    assert trend(*level, more_scores=rods[1:]) is None
    assert trend(*level, more_scores=rods) == ("helping", 20)
