from dataclasses import replace

import pytest

from ml import crossvalidation
from ml.crossvalidation import Spread, cross_validate, second_grader_scores, table
from ml.detection.train import train
from ml.points import Kind
from ml.regions import Region
from ml.scoring import Score
from ml.simulator import simulate


def test_each_fold_learns_from_every_subject_but_its_own(monkeypatch):
    images = [simulate(eccentricity_deg=4, size_px=48, seed=seed) for seed in range(3)]
    subjects, learned, folds = {image.subject for image in images}, [], []

    def recorded(*arguments, **options):
        detector = train(*arguments, **options)
        learned.append(set(detector.card.subjects))
        return detector

    monkeypatch.setattr(crossvalidation, "train", recorded)
    # The second grader marked cones only, and only in the left half.
    first = images[0]
    second = replace(
        first,
        points=first.points[first.points.xy[:, 0] < 24],
        region=Region(graded=(((-1, -1), (24, -1), (24, 48), (-1, 48)),)),
        kinds=(Kind.CONE,),
    )

    rows = cross_validate(
        images,
        second_grader=second_grader_scores(images, [second]),
        architecture="rac-cnn",
        steps=1,
        on_progress=lambda fold, _: folds.append(fold.subject),
    )

    assert sorted(folds) == sorted(subjects)
    assert learned == [subjects - {subject} for subject in folds]
    assert [(row.method, row.kind, row.images) for row in rows] == [
        ("RAC-CNN", "cone", 3),
        ("Second grader", "cone", 1),
        ("RAC-CNN", "rod", 3),
    ]
    assert rows[1].dice == Spread(1, None, 1)


def test_the_table_follows_the_papers_equations():
    (row,) = table("A", [{Kind.ROD: Score(8, 2, 0)}, {Kind.ROD: Score(6, 0, 4)}])

    assert row.true_positive_rate == Spread(0.8, pytest.approx(0.4 / 2**0.5), 0.8)
    assert row.false_discovery_rate.mean == pytest.approx(0.1)
    assert row.dice.median == pytest.approx((16 / 18 + 12 / 16) / 2)
