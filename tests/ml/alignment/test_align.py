import numpy as np
import pytest

from benchmarks.starters.visits import labelled_visits
from ml.alignment.align import align
from ml.alignment.average import average
from ml.points import Kind
from ml.samples import Modality
from ml.simulator import simulate_cones
from tests.requirements import real_data


def cones(seed):
    return simulate_cones(size_px=280, seed=seed).points.of_kind(Kind.CONE).xy


def as_seen_again(xy, rng):
    """Shifted, turned a little and bent row by row. A tenth are missed, and as many are false."""
    x, y = xy.T
    bend = np.column_stack([3 * np.sin(y / 25 + rng.uniform(0, 6)), 2 * np.sin(y / 40)])
    turned = (x + 1j * y) * np.exp(1j * np.radians(rng.uniform(-1.5, 1.5)))
    true = np.column_stack([turned.real, turned.imag]) + bend + rng.uniform(-60, 60, 2)
    kept = np.flatnonzero(rng.random(len(xy)) > 0.1)
    false = rng.uniform(true.min(axis=0), true.max(axis=0), (len(xy) // 10, 2))
    return true, kept, np.concatenate([true[kept] + rng.normal(0, 0.4, (len(kept), 2)), false])


@pytest.mark.parametrize("seed", range(4))
def test_each_cone_is_paired_with_itself_through_eye_motion_misses_and_false_points(seed):
    first = cones(seed)
    true, kept, second = as_seen_again(first, np.random.default_rng(seed))

    alignment = align(first, second)

    right = sum(j < len(kept) and kept[j] == i for i, j in alignment.pairs)
    assert right > 0.97 * len(kept)
    assert right > 0.98 * len(alignment.pairs)
    assert np.median(np.linalg.norm(alignment.warp(first) - true, axis=1)) < 0.5


def test_another_eye_a_mirror_image_and_a_handful_of_points_are_not_aligned():
    first = cones(0)

    for other in (cones(1), first * [-1, 1], first[:20], first[:0]):
        assert align(first, other) is None


def test_the_average_of_shifted_copies_is_the_image_again():
    image = simulate_cones(size_px=200, seed=2)
    pixels, xy = image.channels[Modality.CONFOCAL], image.points.xy
    moved = xy[(xy > [17, 9]).all(axis=1)] - [17, 9]

    alone, _ = average(pixels.shape, [(pixels, align(xy, xy).warp, xy)])
    shifted = align(xy, moved)
    copy = (pixels[9:, 17:], shifted.warp, xy[shifted.pairs[:, 0]])
    mean, count = average(pixels.shape, [copy] * 2)

    assert (count[0, 0], count[100, 100]) == (0, 2)
    assert np.corrcoef(mean[40:160, 40:160].ravel(), alone[40:160, 40:160].ravel())[0, 1] > 0.99


def test_every_real_image_of_a_second_day_is_aligned_and_labelled():
    real_data("repeat-visits")

    images = labelled_visits("20053R")

    assert len(images) == 10
    assert min(image.region.contains(image.points.xy, image.shape).sum() for image in images) > 1000
