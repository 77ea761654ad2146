"""Each tool's file for one cone at x = 3, y = 7, written out by hand from that tool's rules."""

import json
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.formats import columns
from ml.formats.conversion import Canvas
from ml.formats.facts import Facts
from ml.formats.interface import ExportedImage
from ml.formats.point_files import read_points
from ml.formats.read import read_marks
from ml.formats.tools import coco, cvat, exact, metricks, napari
from ml.formats.tools.cellpose import cell_masks
from ml.formats.tools.conemapper import conemapper_mat
from ml.formats.tools.imagej import roi_set
from ml.points import Kind, Points
from ml.regions import Region
from ml.scoring import Grading
from tests.lab_files import lattice, mat, pixels, tiff, write, zipped
from tests.requirements import real_data

SHAPE = (30, 50)


def point_roi():
    # Type 10 is a point; then top, left, bottom, right and the count; x and y are from that corner.
    header = struct.pack(">4shBBhhhhh", b"Iout", 217, 10, 0, 7, 3, 8, 4, 1)
    return header.ljust(64, b"\0") + struct.pack(">hh", 0, 0)


def label_image():
    labels = np.zeros(SHAPE, np.uint16)
    labels[6:9, 2:5] = 7
    return tiff(labels)


COCO = {
    "images": [{"id": 5, "file_name": "a.tif", "width": 50, "height": 30}],
    "categories": [{"id": 1, "name": "cone"}],
    "annotations": [{"image_id": 5, "category_id": 1, "keypoints": [3, 7, 2, 0, 0, 0]}],
}
SAMPLES = [
    ("Coneloop", "a.csv", "x,y,kind,remark\n3,7,cone,sharp\n"),
    ("MATLAB", "a_coords.csv", "4,8\n"),
    ("MATLAB", "a_manualcoord.txt", "4\t8\n"),
    ("MATLAB", "a.txt", "   4.0000000e+00   8.0000000e+00\n"),
    ("ConeMapper", "a_annotated.mat", mat(I=pixels(), conelocs=[[4, 8, 2], [9, 9, 0]])),
    ("Cunefare detections", "a.mat", mat(CNNPos=[[4.0, 8.0]])),
    ("NIH ConeDetectionML", "a.csv", "#frame,0\n#meta,user,x\n3,7\n#del,9,9\n#unchecked\n"),
    ("ImageJ results", "a.csv", " ,Area,Mean,X,Y\n1,0,255,3.000,7.000\n"),
    ("ImageJ ROI", "a.roi", point_roi()),
    ("ImageJ ROI", "a_RoiSet.zip", zipped({"0007-0003.roi": point_roi()})),
    (
        "ImageJ Cell Counter",
        "CellCounter_a.xml",
        "<CellCounter_Marker_File><Marker_Data><Marker_Type><Type>1</Type><Marker>"
        "<MarkerX>3</MarkerX><MarkerY>7</MarkerY><MarkerZ>1</MarkerZ></Marker></Marker_Type>"
        "<Marker_Type><Type>2</Type></Marker_Type></Marker_Data></CellCounter_Marker_File>",
    ),
    ("napari", "a.csv", "index,axis-0,axis-1\n0.0,7.0,3.0\n"),
    ("napari", "a.csv", "index,axis-0,axis-1,axis-2\n0,1,7,3\n"),
    ("EXACT", "all.txt", 'a.tif|cone|{"x1":1,"y1":5,"x2":6,"y2":10}|\n'),
    (
        "EXACT",
        "all.txt",
        'b.tif|cone|not in image|\ra.tif|cone|"{""x1"":1,""y1"":5,""x2"":6,""y2"":10}"',
    ),
    (
        "CVAT",
        "annotations.xml",
        '<annotations><version>1.1</version><image id="0" name="a.tif" width="50" height="30">'
        '<points label="cone" points="3.5,7.5"/></image></annotations>',
    ),
    ("COCO keypoints", "all.json", json.dumps(COCO)),
    ("Cellpose masks", "a_masks.tif", label_image()),
]


@pytest.mark.parametrize(("tool", "name", "content"), SAMPLES, ids=[s[0] for s in SAMPLES])
def test_each_tools_convention_gives_the_same_cone(tmp_path, tool, name, content):
    path = write(tmp_path, {name: content})
    placed = read_points(path, Canvas(SHAPE), image="a.tif")
    assert placed.points.xy.tolist() == [[3, 7]]
    assert placed.kinds == (Kind.CONE,)
    assert read_marks(path)[0].tool == tool


def all_in_one(lines):
    def write_all(points):
        grading = Grading(points, Region(), tuple(Kind))
        return "".join(lines([ExportedImage("a", SHAPE, Facts(), grading)]))

    return write_all


def as_mat(points):
    return conemapper_mat(pixels(), points, um_per_px=0.5, degree_um=291)


WRITERS = {
    "coneloop.csv": (columns.coneloop_csv, 0),
    "a_coords.csv": (metricks.matlab_csv, 1e-9),
    "napari.csv": (napari.napari_csv, 0),
    "conemapper.mat": (as_mat, 1e-9),
    "imagej.zip": (roi_set, 1e-5),
    "exact.txt": (all_in_one(exact.exact_lines), 0.25),
    "cvat.xml": (all_in_one(cvat.cvat_lines), 1e-9),
    "coco.json": (all_in_one(coco.coco_lines), 0),
}
POINTS = st.lists(
    st.tuples(st.floats(-0.5, 49.5), st.floats(-0.5, 29.5), st.sampled_from(Kind)),
    min_size=1,
    max_size=8,
)


@pytest.mark.parametrize("name", WRITERS)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(rows=POINTS)
def test_whatever_is_written_reads_back(tmp_path_factory, name, rows):
    rows = np.array(sorted(rows, key=lambda row: row[2]))
    rows[:, 2] *= name != "a_coords.csv"  # which has no kinds
    writer, tolerance_px = WRITERS[name]
    content = writer(Points.at(rows[:, :2], kind=rows[:, 2]))
    (marks,) = read_marks(write(tmp_path_factory.mktemp("points"), {name: content}))
    np.testing.assert_allclose(marks.points.xy, rows[:, :2], atol=tolerance_px + 1e-12, rtol=0)
    assert marks.points.kind.tolist() == rows[:, 2].tolist()


@settings(derandomize=True, max_examples=15, deadline=None)
@given(spacing=st.floats(5, 12), shift=st.floats(0, 1))
def test_the_masks_of_a_regular_mosaic_read_back_to_its_points(tmp_path_factory, spacing, shift):
    xy = lattice(50, 30, spacing) + shift
    content = tiff(cell_masks(xy, Region(), SHAPE, centred=True))
    (marks,) = read_marks(write(tmp_path_factory.mktemp("masks"), {"a_masks.tif": content}))
    distances = np.hypot(*(marks.points.xy - xy).T)
    assert distances.max() < spacing / 3
    surrounded = ((xy > xy.min(0) + 0.6 * spacing) & (xy < xy.max(0) - 0.6 * spacing)).all(axis=1)
    assert np.median(distances[surrounded]) < 0.5


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 999), st.binary(max_size=3))
def test_a_damaged_file_is_read_or_named_and_never_crashes(
    tmp_path_factory, sample, share, lost, junk
):
    _, name, content = sample
    content = content.encode() if isinstance(content, str) else content
    at = int(share * len(content))
    path = write(tmp_path_factory.getbasetemp(), {name: content[:at] + junk + content[at + lost :]})
    try:
        placed = read_points(path, Canvas(SHAPE), image="a.tif")
    except InputError as error:
        message = str(error)
    else:
        assert Region().contains(placed.points.xy, SHAPE).all()
        return
    assert message.startswith(f"{name}: ")


def test_a_montages_points_fit_in_imagej_rois(tmp_path):
    xy = np.random.default_rng(0).uniform(0, 20_000, (70_000, 2))
    (marks,) = read_marks(write(tmp_path, {"a.zip": roi_set(Points.at(xy))}))
    np.testing.assert_allclose(marks.points.xy, xy, atol=0.002)


def test_conemappers_own_file_counts_flagged_rows_and_covers_part_of_its_image():
    (path,) = real_data("conemapper").glob("*.mat")
    placed = read_points(path, Canvas((712, 712)))
    assert len(placed.points) == 2512 - 3
    assert len(placed.duplicates) == 3
    assert placed.region.contains(placed.points.xy, (712, 712)).all()
    # The box that its grader drew is 342 x 281 px.
    assert placed.region.geometry((712, 712)).area == pytest.approx(342 * 281, rel=0.03)


def test_conemappers_scale_is_read(tmp_path):
    content = mat(conelocs=[[4, 8, 1]], pixelPerDegree=600, RMF=300)
    assert read_marks(write(tmp_path, {"a_annotated.mat": content}))[0].um_per_px == 0.5
    content = mat(conelocs=[[4, 8, 1]], pixelPerDegree=1, RMF=300)
    (marks,) = read_marks(write(tmp_path, {"b_annotated.mat": content}))
    assert marks.um_per_px is None
    assert "300 µm per pixel" in marks.notes[0]


def test_imagej_results_of_a_calibrated_image_are_in_its_units(tmp_path):
    path = write(tmp_path, {"a.csv": " ,X,Y\n1,1.5,3.5\n"})
    assert read_points(path, Canvas(SHAPE, units_per_px=(0.5, 0.5))).points.xy.tolist() == [[3, 7]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a_seg.npy", b"\x93NUMPY", "is a Python pickle"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "entities"),
        ("a.xml", "<annotations><image", "truncated or damaged"),
        ("a.mat", mat(conelocs=[[4, np.nan, 1]]), "NaN"),
        ("a.mat", mat(conelocs=[[4, 8, 1]])[:150], "truncated or damaged"),
        ("a.mat", b"MATLAB 7.3 MAT-file", "-v7"),
        ("a.json", "[]", "not a COCO keypoints file"),
        ("a.roi", b"junk", "truncated or damaged"),
    ],
)
def test_an_unusable_file_is_named_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        read_marks(write(tmp_path, {name: content}))


def test_an_xml_file_cannot_read_another_file(tmp_path):
    secret = write(tmp_path, {"secret.txt": "3,7"})
    content = f'<!DOCTYPE a [<!ENTITY b SYSTEM "{secret.as_uri()}">]><annotations>&b;</annotations>'
    with pytest.raises(InputError, match="declares XML entities"):
        read_marks(write(tmp_path, {"a.xml": content}))
