import csv
import hashlib
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import roifile
import scipy.io
import tifffile
from pycocotools.coco import COCO

from backend.annotations.models import Origin
from backend.exchange.facts import facts_of
from backend.grading.models import Assignment
from backend.grading.workflow import record_version
from backend.imaging.models import Image, undo_limit
from backend.imaging.pixels import load_channels
from ml.formats.cropping import graded_rectangle
from ml.formats.registry import EXPORT_FORMATS
from ml.points import Kind, Points
from ml.regions import Region
from tests.backend.iterations.study import add_images, iterate
from tests.backend.seats import plain_image
from tests.lab_files import image, lattice, pixels, tiff, write, zipped


@pytest.fixture
def bright_pixel(desk):
    """One bright pixel at x = 3, y = 7, marked, on an image 50 wide and 30 high."""
    spot = np.zeros((30, 50), np.uint8)
    spot[7, 3] = 255
    desk.take_in({"JC_0002.tif": tiff(spot), "JC_0002.csv": "x,y,kind\n3,7,cone\n"}, um_per_px=0.5)


@pytest.mark.parametrize("format_name", EXPORT_FORMATS)
def test_each_format_brings_the_point_back_on_its_bright_pixel(
    desk, other_desk, bright_pixel, format_name
):
    desk.export(format=format_name)
    summary = other_desk.take_in({"export.zip": desk.zip})
    assert not [each for each in summary["remarks"] if each["is_error"]]
    copy = other_desk.project.images.get()
    assert copy.reference.read_points().xy.tolist() == [[3, 7]]
    assert load_channels(copy)["confocal"][7, 3] == 255
    assert copy.um_per_px == pytest.approx(0.5)
    again = desk.take_in({"export.zip": desk.zip})
    assert (again["new_images"], again["updated_images"]) == (0, 0)


def test_text_formats_are_written_in_their_tools_conventions(desk, bright_pixel):
    metricks = desk.export(format="metricks")
    assert metricks["images/JC_0002_coords.csv"] == b"4.0,8.0\n"
    assert metricks["scale_table.csv"] == b"JC_0002,24.0,582.0\r\n"
    napari = desk.export(format="napari")["images/JC_0002.csv"]
    assert napari == b"index,axis-0,axis-1,kind\n0,7.0,3.0,cone\n"
    exact = desk.export(format="exact")["annotations.txt"]
    assert exact == b'JC_0002.tif|cone|{"x1":0,"y1":4,"x2":7,"y2":11}|\n'
    cvat = ElementTree.fromstring(desk.export(format="cvat")["annotations.xml"]).find("image")
    assert (cvat.get("width"), cvat.get("height")) == ("50", "30")
    assert cvat.find("points").get("points") == "3.5,7.5"


def test_outside_libraries_read_the_other_formats(desk, bright_pixel, tmp_path):
    for format_name in ("coco", "imagej", "conemapper", "cellpose"):
        write(tmp_path, desk.export(format=format_name))
    coco = COCO(tmp_path / "annotations.json")
    (annotation,) = coco.loadAnns(coco.getAnnIds(imgIds=1, catIds=coco.getCatIds("cone")))
    assert (annotation["keypoints"], annotation["num_keypoints"]) == ([3, 7, 2], 1)
    (roi,) = roifile.roiread(tmp_path / "images/JC_0002_RoiSet.zip")
    assert (roi.roitype, roi.coordinates().tolist()) == (roifile.ROI_TYPE.POINT, [[3, 7]])
    mat = scipy.io.loadmat(tmp_path / "images/JC_0002_annotated.mat")
    assert (mat["conelocs"].tolist(), mat["I"][7, 3]) == ([[4, 8, 2]], 255)
    assert mat["RMF"] / mat["pixelPerDegree"] == 0.5
    masks = tifffile.imread(tmp_path / "images/JC_0002_masks.tif")
    assert (masks.shape, masks[7, 3], masks[3, 20]) == ((30, 50), 1, 0)


LEFT = ((0.0, 0.0), (30.0, 0.0), (30.0, 29.0), (0.0, 29.0))
SHADOW = ((10.0, 10.0), (14.5, 10.0), (12.0, 15.0))


@pytest.fixture
def study(desk, lead):
    files = {
        "JC_0002_20240220_OD_confocal_1.25e+03um T178um S.tif": tiff(
            pixels(), description="JC_0002"
        ),
        "JC_0002_20240220_OD_split_det_1.25e+03um T178um S.tif": image(1),
        "JC_0003_BL_1.tif": image(2),
        "JC_0003_stack.tif": tiff(np.stack([pixels(3), pixels(4)]), photometric="minisblack"),
        "sheet.csv": "subject,group,axial length,scale\nJC_0002,twin of JC_0003,23.5,0.4512345\n",
    }
    desk.take_in(files, pages="images", split_of={"JC_0002": "test", "JC_0003": "train"})
    Image.objects.filter(name="JC_0003_BL_1").update(
        fovea_x_px=-5.5, fovea_y_px=9, temporal_direction_deg=180
    )
    xy = lattice(50, 30) + 1 / 3
    pair = Image.objects.get(channel_set="confocal+split")
    record_version(
        image=pair,
        points=Points.at(xy, kind=np.arange(len(xy)) % 2),
        region=Region((LEFT,), (SHADOW,)),
        kinds=[Kind.CONE, Kind.ROD],
        origin=Origin.SUBMITTED,
        authors=[lead],
    )
    # Looked through for rods too, and found to hold nothing.
    empty = {"points": Points.empty(), "region": Region(), "kinds": [Kind.CONE, Kind.ROD]}
    record_version(image=Image.objects.get(name="JC_0003_BL_1"), origin=Origin.SUBMITTED, **empty)
    return Image.objects.get(pk=pair.pk)


def contents(project):
    return {
        each.name: (
            facts_of(each),
            {modality: array.tolist() for modality, array in load_channels(each).items()},
            each.reference and each.reference.read_points().xy.tolist(),
            each.reference and each.reference.read_points().kind.tolist(),
            each.reference and (each.reference.read_region(), each.reference.kinds),
        )
        for each in project.images.all()
    }


def test_our_own_zip_imports_to_the_same_dataset(desk, other_desk, study):
    desk.export()
    assert other_desk.take_in({"export.zip": desk.zip})["remarks"] == []
    assert contents(other_desk.project) == contents(desk.project)
    assert desk.take_in({"export.zip": desk.zip})["unchanged_images"] == 4


def test_the_manifest_has_versions_and_true_checksums_and_the_masks_hold_graded_cells(desk, study):
    files = desk.export()
    manifest = json.loads(files["manifest.json"])
    listed = manifest["images"][0]
    version = listed["version"]
    assert (manifest["format_version"], version["number"], version["authors"]) == (1, 1, ["lead"])
    assert {(s["code"], s["split"]) for s in manifest["subjects"]} == {
        ("JC_0002", "test"),
        ("JC_0003", "train"),
    }
    for file in (*listed["channels"], version["points"], *version["masks"]):
        assert hashlib.sha256(files[file["path"]]).hexdigest() == file["sha256"]
    assert files[listed["channels"][1]["path"]] == image(1)
    cones = study.reference.read_points().of_kind(Kind.CONE).xy
    masks = tifffile.imread(io.BytesIO(files[version["masks"][0]["path"]]))
    x, y = cones.round().astype(int).T
    assert ((masks[y, x] > 0) == study.reference.read_region().contains(cones, study.shape)).all()


def test_a_damaged_or_newer_export_is_not_half_understood(desk, other_desk, study):
    files = desk.export()
    summary = other_desk.preview({"a.zip": zipped(files | {"images/JC_0003_BL_1.tif": image(9)})})
    assert summary["new_images"] == 3
    assert "does not match its checksum" in summary["remarks"][0]["message"]
    newer = files["manifest.json"].replace(b'"format_version": 1', b'"format_version": 2')
    summary = other_desk.preview({"a.zip": zipped(files | {"manifest.json": newer})})
    assert summary["new_images"] == 0
    assert "newer Coneloop" in summary["remarks"][0]["message"]


@pytest.mark.parametrize("format_name", ["napari", "imagej", "conemapper", "coco"])
def test_other_tools_get_both_kinds_and_only_the_graded_points(
    desk, other_desk, study, format_name
):
    desk.export(format=format_name, subjects=["JC_0002"])
    other_desk.take_in({"export.zip": desk.zip})
    points = study.reference.read_points()
    graded = points[study.reference.read_region().contains(points.xy, study.shape)]
    copy = other_desk.project.images.get()
    assert copy.channel_set == "confocal+split"
    for kind in (Kind.CONE, Kind.ROD):
        found = copy.reference.read_points().of_kind(kind).xy
        np.testing.assert_allclose(found, graded.of_kind(kind).xy, atol=1e-4)


def test_a_crop_for_metricks_brings_both_channels_and_kinds_and_replaces_no_marks(
    desk, other_desk, study
):
    before = contents(desk.project)
    desk.export(format="metricks", subjects=["JC_0002"])
    other_desk.take_in({"export.zip": desk.zip})
    copy, points = other_desk.project.images.get(), study.reference.read_points()
    crop = graded_rectangle(study.reference.read_region(), study.shape)
    for modality, array in load_channels(study).items():
        np.testing.assert_array_equal(load_channels(copy)[modality], array[crop.slices])
    for kind in (Kind.CONE, Kind.ROD):
        xy = points.of_kind(kind).xy - (crop.left, crop.top)
        inside = xy[((xy > -0.5) & (xy < np.array(crop.shape[::-1]) - 0.5)).all(axis=1)]
        np.testing.assert_allclose(copy.reference.read_points().of_kind(kind).xy, inside)
    desk.take_in({"export.zip": desk.zip})
    assert facts_of(Image.objects.get(pk=study.pk)) == before[study.name][0]
    assert Image.objects.get(pk=study.pk).reference == study.reference


@pytest.mark.parametrize("format_name", ["napari", "imagej", "conemapper", "coco"])
def test_another_tools_export_brought_back_changes_nothing(desk, study, format_name):
    before = contents(desk.project)
    desk.export(format=format_name)
    summary = desk.take_in({"export.zip": desk.zip})
    assert summary["unchanged_images"] == 4
    assert [one["message"].split(":")[0] for one in summary["remarks"]] == ["README.txt"]
    assert contents(desk.project) == before


def test_cellpose_is_not_shown_unmarked_retina(desk, study):
    files = desk.export(format="cellpose", subjects=["JC_0002"])
    (name,) = (name for name in files if name.endswith(" S.tif"))
    exported = tifffile.imread(io.BytesIO(files[name]))
    assert np.ptp(exported[:, 31:]) == 0
    np.testing.assert_array_equal(exported[:9, :30], pixels()[:9, :30])


def names_in(files):
    return [each["name"][:12] for each in json.loads(files["manifest.json"])["images"]]


def test_filters(desk, study):
    assert names_in(desk.export(split="test")) == ["JC_0002_2024"]
    assert names_in(desk.export(subjects=["jc_0003"], statuses=["checked"])) == ["JC_0003_BL_1"]


@pytest.fixture
def iterated(project):
    """Iteration 1 learned from the first three, and was scored against the last."""
    images = add_images(project, "S1", 2, checked=True) + add_images(project, "S2", 1, checked=True)
    images += add_images(project, "S3", 1, split="test", checked=True)
    iterate(project)
    return images


def versions_in(files):
    listed = json.loads(files["manifest.json"])["images"]
    return {one["name"]: one["version"]["number"] for one in listed}


def test_an_iterations_export_has_the_versions_that_it_used(desk, seat, lead, iterated):
    corrected = iterated[0]
    seat(lead).open(corrected).add(3, 7).submit()
    add_images(desk.project, "S1", 1, checked=True)
    assert versions_in(desk.export(iteration=1)) == {image.name: 1 for image in iterated}
    assert desk.exported["notes"] == []
    assert versions_in(desk.export())[corrected.name] == 2


def test_an_iterations_export_leaves_nothing_out_in_silence(desk, seat, lead, iterated):
    boss, (kept, deleted, *erased) = seat(lead), iterated
    boss.post("images/delete", image_ids=[deleted.pk], confirm_count=1)
    assert set(versions_in(desk.export(iteration=1))) == {image.name for image in iterated}
    assert desk.exported["notes"] == [
        "Images deleted from the project since, and included all the same: 1."
    ]
    assert deleted.name not in versions_in(desk.export())

    for subject in (one.batch.subject for one in erased):
        boss.post(f"subjects/{subject.pk}/erase", confirm_code=subject.code)
    files = desk.export(iteration=1)
    assert set(versions_in(files)) == {kept.name, deleted.name}
    assert desk.exported["notes"][1].endswith("erased for good: 2.")
    assert b"erased for good: 2." in files["README.txt"]

    # Thirty days pass, and the hourly purge has yet to run.
    Image.with_deleted.filter(pk=deleted.pk).update(deleted_at=undo_limit())
    assert set(versions_in(desk.export(iteration=1))) == {kept.name}
    (note,) = desk.exported["notes"]
    assert note.endswith("erased for good: 3.")


@pytest.mark.parametrize("format_name", EXPORT_FORMATS)
def test_replacing_codes_leaves_no_trace_of_subjects_or_dates(desk, study, format_name):
    files = desk.export(format=format_name, replace_codes=True)
    everything = "".join(files).encode() + b"".join(files.values())
    for secret in (b"JC_000", b"20240220", b"2024-02-20", b"Study", b"lead"):
        assert secret not in everything
    key = desk.client.get(f"{desk.export_url}/code-key").content.decode("utf-8-sig")
    _, *rows = csv.reader(io.StringIO(key))
    assert {row[1] for row in rows} == {"JC_0002", "JC_0003"}
    assert all(row[2].encode() in everything for row in rows)


def test_users_text_stays_text_in_paths_and_cells(desk, other_desk, bright_pixel):
    desk.take_in({"JC_0002_b.tif": image(1), "JC_0002_b.csv": "4,8\n"})
    Image.objects.update(name='=cmd|"<a>"\\..\\..\\é')
    desk.project.subjects.update(code="=1+1", group="../@x")
    files = desk.export(format="cvat")
    images = [name for name in files if name.startswith("images/")]
    assert len(images) == 2
    assert all(name.count("/") == 1 and "\\" not in name for name in images)
    _, *rows = csv.reader(io.StringIO(files["images.csv"].decode("utf-8-sig")))
    assert not [cell for row in rows for cell in row if cell.startswith("=")]
    other_desk.take_in({"export.zip": desk.zip})
    assert other_desk.project.subjects.get().code == "=1+1"
    assert other_desk.project.images.filter(status="checked").count() == 2


def test_a_lead_who_has_yet_to_grade_an_image_blind_is_not_given_its_points(desk, lead, study):
    Assignment.objects.create(image=study, grader=lead, grading_pass="blind")
    files = desk.export(subjects=["JC_0002"])
    assert not [name for name in files if name.startswith(("points/", "masks/"))]
    assert desk.exported["withheld"] == 1


def test_replacing_codes_leaves_groups_alone_and_needs_no_key_of_the_server(desk, settings):
    groups = {"1": "type 1 diabetes", "A": "group A", "T1": "T1 diabetes", "JC_0002": "JC_00021"}
    for code, group in groups.items():
        plain_image(desk.project, subject=code)
        desk.project.subjects.filter(code=code).update(group=group)

    def subjects():
        return json.loads(desk.export(replace_codes=True)["manifest.json"])["subjects"]

    first = subjects()
    assert {one["group"] for one in first} == set(groups.values())
    # A restored backup has the database, and a new installation's key.
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "another" * 8
    assert subjects() == first


def test_the_authors_are_all_whose_marking_a_version_holds(desk, seat, grader, grader2):
    graded = plain_image(desk.project)
    for number, user in enumerate((grader, grader2)):
        seat(user).open(graded).add(5 + 5 * number, 5).submit()
    (listed,) = json.loads(desk.export()["manifest.json"])["images"]
    assert listed["version"]["authors"] == ["grader1", "grader2"]
