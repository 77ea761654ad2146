"""What the other tool makes of an export. ImageJ is run; the rest follow their published rules."""

import csv
import io
import json
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import tifffile

from backend.imaging.models import Image
from ml.formats.registry import EXPORT_FORMATS
from ml.points import Kind, Points, Source
from ml.regions import Region
from ml.samples import LabelledImage, Modality
from tests.backend.annotations.tabs import LATTICE, propose
from tests.backend.iterations.study import add_images, check
from tests.backend.seats import plain_image
from tests.factories import make_image
from tests.lab_files import lattice, pixels, write
from tests.requirements import imagej


def checked_image(project, array, points, *, region=None, kinds=None, **fields):
    sample = LabelledImage("", "", {Modality.CONFOCAL: array}, points)
    image = make_image(project, sample=sample, **fields)
    check(image, region=region, kinds=kinds)
    return image


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def metricks_densities(files):
    """Unbound density per mm², by file: the first scale that fits, over the whole TIFF."""
    densities = {}
    for path in (p for p in files if p.startswith("images/") and p.endswith("_coords.csv")):
        name = path.removeprefix("images/")
        _, length_mm, px_per_degree = next(
            r for r in rows_of(files["scale_table.csv"]) if r[0] in name
        )
        mm_per_px = 0.291 * float(length_mm) / 24 / float(px_per_degree)
        size_px = tifffile.imread(io.BytesIO(files[path.replace("_coords.csv", ".tif")])).size
        count = len(rows_of(files[path]))
        densities[name.removesuffix("_coords.csv")] = count / size_px / mm_per_px**2
    return densities


@pytest.mark.parametrize("names", [("roi_1", "roi_10", "a_roi_1"), ("roi_1", "roi_1_c", "1_coo")])
def test_metricks_finds_each_images_own_scale_or_none(desk, project, names):
    scales, points = dict(zip(names, (0.4, 0.5, 0.6), strict=True)), Points.at(lattice(50, 30))
    for name, um_per_px in (scales | {"roi_11": None}).items():
        checked_image(project, pixels(), points, name=name, um_per_px=um_per_px)
    files = desk.export(format="metricks")
    assert metricks_densities(files) == pytest.approx(
        {name: 1e6 * len(points) / (50 * 30 * scale**2) for name, scale in scales.items()}
    )
    assert "no_scale/roi_11_coords.csv" in files
    assert "without a scale" in desk.exported["notes"][0]


def test_metricks_gets_only_what_was_graded(desk, project):
    array, xy = pixels(shape=(200, 240)), lattice(240, 200, spacing=5.0)
    graded = ((39.5, 19.5), (199.5, 19.5), (199.5, 179.5), (39.5, 179.5))
    vessel = ((30, 150), (210, 160), (210, 170), (30, 160))
    region = Region((graded,), (vessel,))
    points = Points.at(xy[region.contains(xy, array.shape)])
    fovea = {"fovea_x_px": 100, "fovea_y_px": 50}
    checked_image(project, array, points, region=region, name="a", um_per_px=1, **fovea)
    files = desk.export(format="metricks")
    assert metricks_densities(files)["a"] == pytest.approx(1e6 / (5 * 5 * 0.866), rel=0.01)
    assert (tifffile.imread(io.BytesIO(files["images/a.tif"])) == array[20:151, 40:200]).all()
    first = np.array(rows_of(files["images/a_coords.csv"])[0], float)
    assert first == pytest.approx(points.xy[0] - (40, 20) + 1)
    row = dict(zip(*rows_of(files["images.csv"]), strict=True))
    assert (row["crop left (px)"], row["fovea x (px)"], row["fovea y (px)"]) == (
        "40",
        "60.0",
        "30.0",
    )
    assert b"largest wholly graded rectangle: 1." in files["README.txt"]


def test_conemapper_gets_rods_that_it_draws_and_floats_from_0_to_1(desk, project):
    points = Points.at([[3, 7], [9, 9]], kind=[Kind.CONE, Kind.ROD], source=Source.MODEL)
    checked_image(project, pixels(dtype=np.float32), points, kinds=[Kind.CONE, Kind.ROD], name="a")
    mat = scipy.io.loadmat(io.BytesIO(desk.export(format="conemapper")["images/a_annotated.mat"]))
    assert (mat["conelocs"].tolist(), mat["rodlocs"].tolist()) == ([[4, 8, 1]], [[10, 10, 2]])
    np.testing.assert_allclose(mat["I"], (pixels() - 1) / 198)


def test_imagej_opens_every_copy_and_finds_the_points_on_their_pixels(desk, project, tmp_path):
    types = ("uint8", "uint16", "int16", "int32", "int64", "float32", "float64")
    spots = np.zeros((30, 50))
    spots[7, 3], spots[20, 41] = 200, 100
    for name in types:
        checked_image(project, spots.astype(name), Points.at([[3, 7], [41.25, 19.75]]), name=name)
    write(tmp_path, desk.export(format="imagej"))
    paths = []
    for name in types:
        with zipfile.ZipFile(tmp_path / f"images/{name}_RoiSet.zip") as rois:
            paths += [tmp_path / f"images/{name}.tif", rois.extract("cones-1.roi", tmp_path / name)]
    report = Path(__file__).with_name("ImageJReport.java")
    ran = subprocess.run([*imagej(), report, *paths], capture_output=True, text=True, check=False)
    assert ran.stdout.splitlines() == ["3.0 7.0 200.0", "41.25 19.75 100.0"] * len(types), (
        ran.stderr
    )


PLACES = {
    "a": {"position": {"unit": "um", "temporal": -300, "superior": 20}, "location": "TL"},
    "b": {"position": {"unit": "deg", "temporal": 0, "superior": -2}},
    "c": {"position": {"unit": "deg", "distance": 3}},
    "d": {"fovea": {"fovea_x_px": -5.5, "fovea_y_px": 9, "temporal_direction_deg": 180}},
}


@pytest.mark.parametrize("names", ["abcd", "acd"])
def test_another_tools_zip_keeps_directions_locations_and_foveas(
    desk, other_desk, seat, lead, names
):
    for name in names:
        image = plain_image(desk.project, name=name, um_per_px=0.5)
        seat(lead).post("images/describe", image_ids=[image.pk], details=PLACES[name])
    desk.export(format="napari")
    other_desk.take_in({"export.zip": desk.zip})
    fields = (
        *("position_unit", "position_temporal", "position_superior", "position_distance"),
        *("location", "fovea_x_px", "fovea_y_px", "temporal_direction_deg"),
    )
    ours, theirs = (d.project.images.order_by("name").values(*fields) for d in (desk, other_desk))
    assert list(theirs) == list(ours)


@pytest.mark.parametrize("format_name", EXPORT_FORMATS)
def test_proposals_are_exported_only_on_request_and_stay_unchecked(desk, other_desk, format_name):
    add_images(desk.project, "S1", 1, checked=True, name="first")
    (image,) = add_images(desk.project, "S1", 1, name="second")
    propose(image, image.sample.points.xy, origin="model")
    assert not [name for name in desk.export(format=format_name) if "unchecked" in name]

    files = desk.export(format=format_name, proposals=True)

    assert (desk.exported["images_with_points"], desk.exported["images_with_proposals"]) == (1, 1)
    assert b"UNCHECKED" in files["README.txt"]
    other_desk.take_in({"export.zip": desk.zip})
    first, second = other_desk.project.images.order_by("name")
    assert (first.status, second.status) == ("checked", "unlabelled")
    assert len(second.proposals.get().read_points()) == len(image.sample.points)
    assert desk.take_in({"export.zip": desk.zip})["new_images"] == 0
    assert Image.objects.get(pk=image.pk).reference is None
    assert not [name for name in other_desk.export(format=format_name) if "unchecked" in name]


def test_an_ungraded_test_image_is_not_exported_with_a_models_points(desk, project):
    image = plain_image(project, name="a", split="test")
    propose(image, LATTICE + 1, origin="model")
    files = desk.export(proposals=True)
    assert json.loads(files["manifest.json"])["images"][0]["proposal"]["detector"] == "classical"
    assert rows_of(files["points/a_unchecked.csv"])[1][:2] == ["20.0", "20.0"]


@pytest.mark.parametrize("format_name", ["imagej", "conemapper"])
def test_a_copy_with_other_samples_is_still_known_as_its_image(desk, project, format_name):
    checked_image(project, pixels(dtype=np.float64) / 7, Points.at([[3, 7]]), name="a")
    desk.export(format=format_name)
    summary = desk.preview({"export.zip": desk.zip})
    assert (summary["new_images"], summary["updated_images"]) == (0, 0)
