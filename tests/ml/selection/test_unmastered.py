"""The default strategy, with the confocal starter on simulated images."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detection
from ml.detection.starters import starter
from ml.errors import InputError
from ml.points import Points
from ml.samples import Modality
from ml.selection.candidates import Candidate
from ml.selection.strategies import Strategy, select
from ml.selection.unmastered import MAX_EXAMINED
from ml.simulator import simulate_cones

AMONG_RODS = {"eccentricity_deg": 4, "um_per_px": 0.8}


@cache
def pixels(number, **place):
    return simulate_cones(size_px=96, seed=number % 3, location=number, **place).channels


def candidates(numbers, **place):
    return [Candidate(n, "abc"[n % 3], partial(pixels, n, **place)) for n in numbers]


def reasons(pool, count, detector=None, **options):
    detector = detector or starter(Modality.CONFOCAL)
    choices = select(pool, count, detector_for=lambda _: detector, **options)
    return {choice.id: choice.reason for choice in choices}


def test_a_uniform_pool_gets_the_random_draw():
    pool = candidates(range(12))

    assert reasons(pool, 5, seed=4) == reasons(pool, 5, seed=4, strategy=Strategy.RANDOM)


def test_unmastered_images_come_first_but_do_not_take_the_whole_round():
    pool = candidates(range(12)) + candidates(range(100, 104), **AMONG_RODS)

    first, second, third = reasons(pool, 3).items()

    assert min(first[0], second[0]) >= 100
    assert "is usual" in first[1]
    assert "at random" in third[1]


def test_blank_noisy_and_unreadable_images_come_last():
    def damaged():
        raise InputError("The file is missing.")

    noise = np.random.default_rng(0).integers(0, 60, (96, 96), np.uint8)
    mostly_dark = pixels(0)[Modality.CONFOCAL] * (np.arange(96) < 24)
    loads = [partial(dict, {Modality.CONFOCAL: one}) for one in (noise * 0, noise, mostly_dark)]
    poor = [Candidate(n, f"poor {n}", load) for n, load in enumerate([*loads, damaged], 100)]

    chosen = reasons([*poor, *candidates(range(6))], 7)

    assert sorted([*chosen][:6]) == [*range(6)]
    assert "Little of it seems gradable" in [*chosen.values()][6]


def test_an_image_like_those_that_needed_many_corrections_is_chosen():
    odd = {"eccentricity_deg": 2}
    labelled = [
        *(replace(one, corrections_per_cell=0.01) for one in candidates(range(20, 24))),
        *(replace(one, corrections_per_cell=0.3) for one in candidates(range(30, 33), **odd)),
    ]

    chosen = reasons(candidates(range(9)) + candidates([100], **odd), 1, labelled=labelled)

    assert "Images like it lately needed 30 corrections" in chosen[100]


def test_a_repeat_whose_count_is_unlike_its_fellows_is_chosen():
    repeats = candidates([0, 3, 6, 9]) + candidates([99], eccentricity_deg=2)

    chosen = reasons([replace(one, location="fovea") for one in repeats], 1)

    assert "the other images of its place" in chosen[99]


class Lattice:
    """Sure of a perfect mosaic. A bright top row or left column changes what it says."""

    card = ClassicalDetector().card

    def detect(self, channels):
        image = channels[Modality.CONFOCAL]
        points = Points.at([(x, y) for x in range(4, 72, 7) for y in range(4, 72, 7)], score=1)
        disputed = points[:40] if image[:, 0].all() else Points.empty()
        return Detection(
            points[:77] if image[0].all() else points, Points.empty(), disputed=disputed
        )


@pytest.mark.parametrize(("edge", "words"), [(np.s_[0], "mirror image"), (np.s_[:, 0], "expects")])
def test_disagreement_between_views_or_channels_counts(edge, words):
    images = np.random.default_rng(0).integers(0, 2, (6, 72, 72))
    images[4][edge] = 1
    pool = [Candidate(n, "a", partial(dict, {Modality.CONFOCAL: images[n]})) for n in range(6)]

    assert words in reasons(pool, 1, Lattice())[4]


def test_only_so_much_of_a_huge_pool_is_read():
    read = []

    def damaged():
        read.append(None)
        raise InputError("The file is missing.")

    chosen = reasons([Candidate(n, str(n % 9), damaged) for n in range(5000)], 750)

    assert (len(chosen), len(read)) == (750, MAX_EXAMINED)
