import numpy as np
import pytest

from ml.folders import load_labelled
from ml.metrics.image import measure_image
from ml.metrics.yellott import ring_spacing_px
from ml.points import Kind, Points
from ml.regions import Region
from ml.samples import Modality
from tests.ml.detection.mosaics import mosaic
from tests.ml.metrics.lattices import drawn, hexagonal, square
from tests.requirements import real_data


def metrics_of(channels, points, kinds=(Kind.CONE,)):
    mosaics = measure_image(channels, points, Region(), kinds)
    return [mosaic.metrics for mosaic in mosaics.values()]


@pytest.mark.parametrize("spacing", [5, 10, 24])
@pytest.mark.parametrize("jitter", [0, 0.1])
def test_the_ring_gives_a_lattices_spacing(spacing, jitter):
    image = drawn(hexagonal(spacing, jitter=jitter), sigma=spacing / 6)

    assert ring_spacing_px(image, square()) == pytest.approx(spacing, rel=0.03)


def test_the_ring_is_taken_from_the_graded_region_alone():
    image = np.hstack([drawn(hexagonal(7), sigma=1.3)[:, :150], drawn(hexagonal(14))[:, 150:]])
    right = Region(graded=(((150, 0), (299, 0), (299, 299), (150, 299)),))

    assert ring_spacing_px(image, right.geometry(image.shape)) == pytest.approx(14, rel=0.03)


def test_a_blank_image_noise_and_a_tiny_image_have_no_ring():
    noise = np.random.default_rng(0).integers(0, 255, (300, 300))

    assert ring_spacing_px(np.full((300, 300), 9), square()) is None
    assert ring_spacing_px(noise, square()) is None
    assert ring_spacing_px(noise[:8, :8], square(8)) is None


def test_the_ring_agrees_with_graders_marks_on_real_images():
    folder = real_data("cunefare", "Confocal")
    files = sorted((folder / "Training Images").iterdir())[::20]
    for image in load_labelled(files, folder / "Training Manual Coord"):
        (cones,) = metrics_of(image.channels, image.points)
        assert cones["yellott_spacing"] == pytest.approx(cones["intercell_distance"], rel=0.07)


def test_in_the_periphery_cones_and_rods_each_get_their_own_ring():
    small, large = mosaic(5, 230), mosaic(18, 230, Modality.SPLIT)
    points = Points.joined([large.points, Points.at(small.points.xy, kind=Kind.ROD)])

    cones, rods = metrics_of(small.channels | large.channels, points, [Kind.CONE, Kind.ROD])

    assert cones["yellott_spacing"] == pytest.approx(cones["intercell_distance"], rel=0.07)
    assert rods["yellott_spacing"] == pytest.approx(rods["intercell_distance"], rel=0.07)


def test_black_padding_does_not_lower_the_density():
    xy = hexagonal(jitter=0.08)
    image = np.maximum(drawn(xy), 10)
    (whole,) = metrics_of({Modality.CONFOCAL: image}, Points.at(xy))
    image[:180, 110:190] = 0
    imaged = xy[image[tuple(np.rint(xy[:, ::-1]).astype(int).T)] > 0]

    (padded,) = metrics_of({Modality.CONFOCAL: image}, Points.at(imaged))

    for name in ("bound_density", "unbound_density"):
        assert padded[name] == pytest.approx(whole[name], rel=0.01)


@pytest.mark.parametrize("image", [np.zeros((300, 300)), drawn(hexagonal(), sigma=1)])
def test_black_between_the_marks_is_not_padding(image):
    (cones,) = metrics_of({Modality.CONFOCAL: image}, Points.at(hexagonal()))

    assert cones["window_area"] == 300**2
