import weakref
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from ml.detection.card import ModelCard
from ml.detection.interface import Detection
from ml.points import Points
from ml.samples import Modality
from ml.selection.appearance import WINDOW_PX, appearance, window
from ml.selection.candidates import Candidate
from ml.selection.strategies import Strategy, select


class ScoresByBrightness:
    """An image's mean is the score of its one point, so a test can say how doubtful it is."""

    card = ModelCard(architecture="test", channels=[Modality.CONFOCAL], thresholds=[0.5])

    def detect(self, channels):
        score = channels[Modality.CONFOCAL].mean()
        return Detection(Points.at([(5, 5)], score=score), Points.empty())


def texture(seed=0, blur_px=1, size_px=64):
    return gaussian_filter(np.random.default_rng(seed).normal(0, 0.01, (size_px,) * 2), blur_px)


def candidate(number, subject="a", *, score=1.0, blur_px=1, **facts):
    def load():
        pixels = texture(0, blur_px)
        return {Modality.CONFOCAL: pixels - pixels.mean() + score}

    return Candidate(number, subject, load, **facts)


def chosen(pool, count, strategy=Strategy.DIVERSE, **options):
    detector = ScoresByBrightness()
    choices = select(pool, count, detector_for=lambda _: detector, strategy=strategy, **options)
    assert all(choice.reason for choice in choices)
    return [choice.id for choice in choices]


@pytest.mark.parametrize("strategy", Strategy)
@pytest.mark.parametrize("count", [0, 5, 12, 20])
def test_the_count_is_met_without_repeats_and_a_seed_gives_the_same_choice(strategy, count):
    pool = [candidate(n, "abc"[n % 3]) for n in range(12)]

    ids = chosen(pool, count, strategy=strategy, seed=3)

    assert len(set(ids)) == len(ids) == min(count, 12)
    assert ids == chosen(pool, count, strategy=strategy, seed=3)


@pytest.mark.parametrize("strategy", [Strategy.RANDOM, Strategy.DIVERSE])
def test_subjects_take_turns_with_the_least_labelled_first(strategy):
    owners = "a" * 20 + "b" * 5 + "c"
    pool = [candidate(n, who, score=0.5 if who == "a" else 1) for n, who in enumerate(owners)]

    ids = chosen(pool, 6, strategy=strategy, labelled=[candidate(99, "a")])

    assert Counter(owners[n] for n in ids) == {"a": 2, "b": 3, "c": 1}


@pytest.mark.parametrize("strategy", [Strategy.DOUBT, Strategy.DIVERSE])
def test_other_things_being_equal_the_most_doubtful_come_first(strategy):
    pool = [candidate(n, score=score) for n, score in enumerate([0.9, 0.55, 0.95, 0.5, 1])]

    assert chosen(pool, 2, strategy=strategy) == [3, 1]


def test_diversity_takes_each_location_once_however_doubtful_its_repeats_are():
    pool = [candidate(n, location=str(n // 5), score=0.5 if n < 10 else 1) for n in range(20)]

    ids = chosen(pool, 3, strategy=Strategy.DIVERSE, labelled=[candidate(99, location="0")])

    assert {n // 5 for n in ids} == {1, 2, 3}


@pytest.mark.parametrize("unusual", [{"blur_px": 3}, {"eccentricity_deg": 9}])
def test_diversity_finds_the_image_that_is_unlike_the_labelled_ones(unusual):
    pool = [
        candidate(n, **{"eccentricity_deg": 1, **(unusual if n == 4 else {})}) for n in range(9)
    ]

    assert chosen(pool, 1, strategy=Strategy.DIVERSE, labelled=[replace(pool[0], id=99)]) == [4]


def test_a_pools_pixels_are_not_kept():
    loaded, most = [], 0

    def load():
        nonlocal most
        pixels = texture()
        loaded.append(weakref.ref(pixels))
        most = max(most, sum(one() is not None for one in loaded))
        return {Modality.CONFOCAL: pixels}

    chosen([Candidate(n, "a", load) for n in range(30)], 3, strategy=Strategy.DIVERSE)

    assert len(loaded) == 30
    assert most <= 2


def test_the_window_on_a_montage_avoids_its_padding():
    montage = np.zeros((2000, 2000))
    montage[1300:, :700] = texture(size_px=700)

    (pixels,) = window({Modality.CONFOCAL: montage}).values()

    assert pixels.shape == (WINDOW_PX, WINDOW_PX)
    assert pixels.all()


def test_appearance_ignores_gain_and_offset_and_is_finite_for_a_blank_image():
    def of(pixels):
        return appearance({Modality.SPLIT: pixels})

    assert of(texture() * 900 + 30_000) == pytest.approx(of(texture()))
    assert np.isfinite(of(np.zeros((1, 9)))).all()
