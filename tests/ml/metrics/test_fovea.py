"""Peak density and its centroid are given only for an image that holds a resolved fovea."""

import pytest

from ml.detection.starters import starter
from ml.folders import load_labelled
from ml.images.read import read_image
from ml.metrics.image import measure_image
from ml.points import Kind
from ml.regions import Region
from ml.samples import Modality
from ml.simulator import simulate_cones
from tests.requirements import real_data


def proposed(path):
    channels = {Modality.CONFOCAL: read_image(path)}
    found = starter(Modality.CONFOCAL).detect(channels)
    return measure_image(channels, found.points, found.region, [Kind.CONE])[Kind.CONE]


def marked(image, region=None):
    return measure_image(image.channels, image.points, region or image.region, [Kind.CONE])[
        Kind.CONE
    ]


def test_conemappers_fovea_keeps_its_peak_from_marks_and_from_proposals():
    (image,) = load_labelled(real_data("conemapper"), real_data("conemapper"))

    theirs, ours = marked(image), proposed(next(real_data("conemapper").glob("*.tif")))

    assert theirs.why_no_peak == ours.why_no_peak == ""
    assert ours.metrics["peak_density"] == pytest.approx(theirs.metrics["peak_density"], rel=0.05)


@pytest.mark.parametrize(
    "pattern",
    [
        "sixteen-bit/*063063*",
        "sixteen-bit/*053063*",
        "repeat-visits/20076R/**/*.tif",
        "repeat-visits/20053R/**/*.tif",
    ],
)
def test_an_unresolved_fovea_and_retina_beside_one_have_no_peak(pattern):
    mosaic = proposed(min(real_data().glob(pattern)))

    assert mosaic.why_no_peak
    assert "peak_density" not in mosaic.metrics


def test_a_simulated_fovea_has_a_peak_until_its_centre_is_ungradable():
    image = simulate_cones(eccentricity_deg=0, size_px=500, seed=1)
    centre = ((220, 220), (280, 220), (280, 280), (220, 280))

    assert marked(image).metrics["centroid_x"] == pytest.approx(250, abs=15)
    assert "ungradable" in marked(image, Region(ungradable=(centre,))).why_no_peak
