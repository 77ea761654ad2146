import numpy as np
import pytest
from scipy import ndimage

from ml import histology
from ml.metrics.mosaic import mosaic_metrics
from ml.metrics.tessellation import tessellate
from ml.points import Kind
from ml.samples import Modality
from ml.simulator import simulate, simulate_cones


def metrics(image, kind=Kind.CONE):
    window = image.region.geometry(image.shape)
    return mosaic_metrics(tessellate(image.points.of_kind(kind).xy, window))


def sampled(image, modality, kind, right_px=0):
    x, y = image.points.of_kind(kind).xy.T
    pixels = image.channels[modality].astype(float)
    return ndimage.map_coordinates(pixels, [y, x + right_px], order=1, mode="nearest")


@pytest.mark.parametrize(
    ("eccentricity", "um_per_px", "cones", "rods"),
    [(0.71, 0.3, 80_004, 3_864), (1.79, 0.45, 38_380, 36_675), (7.14, 0.7, 11_703, 109_264)],
)
def test_densities_follow_histology_at_any_scale(eccentricity, um_per_px, cones, rods):
    images = [
        simulate(eccentricity_deg=eccentricity, um_per_px=um_per_px, size_px=160, seed=seed)
        for seed in range(6)
    ]
    area_mm2 = (160 * um_per_px / 1000) ** 2

    for kind, expected in ((Kind.CONE, cones), (Kind.ROD, rods)):
        found = np.mean([len(image.points.of_kind(kind)) for image in images]) / area_mm2
        assert found == pytest.approx(expected, rel=0.1 if kind is Kind.CONE else 0.25)


def test_a_seed_gives_the_same_pair_and_another_seed_another_subject():
    first, again, other = simulate(seed=3), simulate(seed=3), simulate(seed=4)

    for modality in first.channels:
        assert np.array_equal(first.channels[modality], again.channels[modality])
        assert not np.array_equal(first.channels[modality], other.channels[modality])
    assert first.subject != other.subject


def test_another_visit_shows_the_same_cones_in_another_light():
    first, later = simulate_cones(visit=0), simulate_cones(visit=1)

    assert np.array_equal(first.points.xy, later.points.xy)
    assert not np.array_equal(first.channels[Modality.CONFOCAL], later.channels[Modality.CONFOCAL])


def test_the_packing_is_hexagonal_but_irregular():
    cones = metrics(simulate_cones())

    assert 55 < cones["six_sided"] < 85
    assert 7 < cones["nearest_regularity"] < 18


def test_labels_lie_on_the_spots_and_between_the_lobes():
    image = simulate(eccentricity_deg=2, size_px=300)
    left, centre, right = (sampled(image, Modality.CONFOCAL, Kind.CONE, x) for x in (-1, 0, 1))
    dark, bright = (sampled(image, Modality.SPLIT, Kind.CONE, x) for x in (-3, 3))

    assert left.mean() == pytest.approx(right.mean(), rel=0.02)
    assert centre.mean() > 1.05 * left.mean()
    assert np.mean(bright > dark) > 0.85


def test_achromatopsia_has_sparse_dark_cones_among_bright_rods():
    healthy, affected = (simulate(eccentricity_deg=5, achromatopsia=each) for each in (False, True))
    cones, rods = (
        sampled(affected, Modality.CONFOCAL, kind).mean() for kind in (Kind.CONE, Kind.ROD)
    )

    assert metrics(affected)["cells"] < 0.5 * metrics(healthy)["cells"]
    assert cones < 0.35 * rods


def test_a_large_image_of_the_fovea_is_densest_at_its_rod_free_centre():
    image = simulate(eccentricity_deg=0, size_px=500, um_per_px=0.6)
    cones, rods = (
        np.hypot(*(image.points.of_kind(kind).xy - 250).T) for kind in (Kind.CONE, Kind.ROD)
    )

    assert np.mean(cones < 60) > 1.25 * np.pi * 60**2 / 500**2
    assert not (rods < 60).any()


def test_the_histology_curve_passes_through_its_table():
    assert histology.density_per_mm2(Kind.CONE, [0, 3.57]) == pytest.approx([196_890, 19_699])
