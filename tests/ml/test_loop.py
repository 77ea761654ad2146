from dataclasses import dataclass, replace

import numpy as np
import pytest

from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detection
from ml.detection.starters import starter, starter_path
from ml.holdout import Basis, hold_out
from ml.loop import judge, selection_size, train_round, unmastered_subjects
from ml.points import Kind, Points
from ml.regions import Region
from ml.samples import Modality
from ml.simulator import simulate, simulate_cones
from tests.backend.lab import starter_with


@pytest.mark.parametrize(
    ("images", "pool", "percent", "expected"),
    [(200, 160, 15, 30), (201, 160, 15, 31), (200, 7, 15, 7), (375, 99, 8.8, 33), (3, 0, 15, 0)],
)
def test_the_next_share_is_rounded_up_and_the_last_takes_what_is_left(
    images, pool, percent, expected
):
    assert selection_size(images=images, pool=pool, percent=percent) == expected


@dataclass
class Answers:
    points: Points

    @property
    def card(self):
        return ClassicalDetector(sorted(map(Kind, {*self.points.kind}))).card

    def detect(self, channels):
        return Detection(self.points, Points.empty())


PAIR = simulate(eccentricity_deg=4, size_px=120, seed=1)
ALL, HALF = Answers(PAIR.points), Answers(PAIR.points[::2])


@pytest.mark.parametrize(
    ("new", "current", "takes_over"),
    [(ALL, HALF, True), (HALF, ALL, False), (HALF, HALF, True), (HALF, None, True)],
)
def test_a_new_model_takes_over_only_if_it_is_no_worse(new, current, takes_over):
    verdict = judge(new, current, hold_out([PAIR]))

    assert verdict.takes_over is takes_over
    assert ("The current model stays" in verdict.reason) is not takes_over


def test_a_model_that_loses_the_rods_is_worse():
    cones = Answers(PAIR.points.of_kind(Kind.CONE))

    verdict = judge(cones, ALL, hold_out([PAIR]))

    assert not verdict.takes_over
    assert "it finds rods, and the new one cannot" in verdict.reason


def test_finding_rods_does_not_make_up_for_losing_cones():
    cones = Answers(PAIR.points.of_kind(Kind.CONE))
    both = Answers(PAIR.points[np.arange(len(PAIR.points)) % 4 > 0])

    verdict = judge(both, cones, hold_out([PAIR]))

    assert not verdict.takes_over
    assert "for cones the new model's F1 is 0.9" in verdict.reason
    assert judge(ALL, cones, hold_out([PAIR])).takes_over


def test_with_no_marks_to_judge_by_the_current_model_stays():
    assert not judge(ALL, HALF, hold_out([replace(PAIR, points=PAIR.points[:1])])).takes_over


def test_a_subject_with_far_more_errors_is_unmastered_though_only_a_corner_is_graded():
    usual = [simulate_cones(size_px=96, seed=seed) for seed in range(3)]
    large = simulate_cones(size_px=400, seed=3)
    corner = Region((((280, 280), (399, 280), (399, 399), (280, 399)),))
    sound = replace(large, region=corner)
    thinned = replace(sound, points=large.points[::2])

    assert unmastered_subjects(starter(Modality.CONFOCAL), [*usual, sound]) == set()
    assert unmastered_subjects(starter(Modality.CONFOCAL), [*usual, thinned]) == {large.subject}


def test_a_model_file_carries_its_hold_out_into_the_next_round(tmp_path):
    images = [simulate_cones(size_px=64, seed=seed) for seed in range(7)]
    briefly = {"architecture": "rac-cnn", "steps": 1}
    first = train_round(images[4:], current=ClassicalDetector(), parent=None, **briefly)
    first.detector.save(tmp_path / "first.safetensors")

    second = train_round(
        images, current=first.detector, parent=tmp_path / "first.safetensors", **briefly
    )

    assert not first.verdict.takes_over
    assert first.hold_out.held_out[0].subject in first.verdict.reason
    assert (second.hold_out.basis, second.hold_out.fair) == (Basis.SUBJECTS, True)
    assert second.hold_out.held_out == first.hold_out.held_out


@pytest.mark.parametrize("modality", [Modality.CONFOCAL, Modality.SPLIT])
@pytest.mark.parametrize("kinds", [(Kind.CONE, Kind.ROD), (Kind.ROD,)])
def test_a_cone_starter_is_fine_tuned_on_rods_in_its_one_channel(modality, kinds):
    pairs = [simulate(eccentricity_deg=4, size_px=96, seed=seed) for seed in range(2)]
    images = [replace(one, kinds=kinds) for one in pairs]
    options = {"parent": starter_path(modality), "channels": [modality], "steps": 2}
    assert train_round(images, current=None, **options).detector.card.kinds == kinds


def test_a_model_that_finds_nothing_is_fine_tuned_without_its_answers(tmp_path):
    (blind := tmp_path / "blind.safetensors").write_bytes(starter_with("confocal", thresholds=(1,)))
    images = [simulate_cones(size_px=96, seed=seed) for seed in range(2)]
    detector = train_round(images, current=None, parent=blind, steps=2).detector
    assert len(detector.detect(images[0].channels).points) > 0.9 * len(images[0].points)
