from dataclasses import dataclass, replace

import pytest

from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detection
from ml.holdout import Basis, hold_out
from ml.loop import judge, selection_size, train_round
from ml.points import Kind, Points
from ml.simulator import simulate, simulate_cones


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

    assert (verdict.takes_over, verdict.new_f1, verdict.current_f1) == (False, 0.5, 1)


def test_with_no_marks_to_judge_by_the_current_model_stays():
    assert not judge(ALL, HALF, hold_out([replace(PAIR, points=PAIR.points[:1])])).takes_over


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
