import numpy as np
import pytest

from benchmarks.detection import scores
from benchmarks.whole_images import among_rods, counting
from ml.detection.classical import ClassicalDetector
from ml.folders import load_labelled
from ml.images.read import read_image
from ml.points import Kind, Source
from ml.samples import Modality
from ml.scoring import score_kinds, summarise
from ml.simulator import simulate
from tests.ml.detection.mosaics import real
from tests.requirements import real_data


@pytest.mark.parametrize(("modality", "dice"), [(Modality.CONFOCAL, 0.975), (Modality.SPLIT, 0.92)])
def test_it_is_a_decent_start_on_real_images(modality, dice):
    assert summarise(scores(ClassicalDetector(), real(modality, "training")[::9])).f1 > dice


def test_it_passes_over_most_of_the_rods_among_real_cones():
    real_data("rods-among-cones")

    dice, count, _ = counting(ClassicalDetector(), among_rods())

    assert dice > 0.93
    assert abs(count) < 0.08


def test_it_takes_no_dim_foveal_cone_for_a_rod():
    fovea = load_labelled(real_data("conemapper"), real_data("conemapper"))

    assert scores(ClassicalDetector(), fovea)[0].f1 > 0.94


def test_shading_far_stronger_than_the_cones_leaves_no_part_of_the_image_empty():
    pixels = read_image(next(real_data("multimodal").glob("*split_det*0069*")))

    x, y = ClassicalDetector().detect({Modality.SPLIT: pixels}).points.xy.T

    counts, _, _ = np.histogram2d(x, y, 5)
    assert counts.min() > 0.5 * np.median(counts) > 50


def test_in_a_pair_it_tells_rods_from_cones_and_proposes_rods_only_if_asked():
    pair = simulate(eccentricity_deg=6, size_px=200, seed=3)

    both = ClassicalDetector([Kind.CONE, Kind.ROD]).detect(pair.channels).points
    cones = ClassicalDetector().detect(pair.channels).points

    assert min(score.f1 for score in score_kinds(pair, both).values()) > 0.6
    assert np.array_equal(cones.xy, both.of_kind(Kind.CONE).xy)
    assert {*both.source} == {Source.CLASSICAL}
