import json

import numpy as np
import pytest
import shapely

from ml.acquisitions import pair_channels
from ml.errors import InputError
from ml.folders import find_images, find_marks, load_labelled
from ml.formats.columns import coneloop_csv
from ml.formats.conversion import Canvas
from ml.formats.point_files import read_points
from ml.formats.ungradable import read_ungradable, ungradable_geojson
from ml.points import Points
from ml.regions import Cause, Region
from tests.lab_files import lattice, matlab_list, tiff, write

SHAPE = (100, 200)
MOSAIC = lattice(200, 100)
IMAGE = tiff(np.zeros(SHAPE, np.uint8))


def box(left, top, right, bottom):
    return ((left, top), (right, top), (right, bottom), (left, bottom))


def areas(*outlines, cause=Cause.VESSEL):
    return Region((), outlines, (cause,) * len(outlines))


def feature(geometry, cause="blur"):
    return {"type": "Feature", "properties": {"cause": cause}, "geometry": geometry}


def polygon(*rings):
    return {"type": "Polygon", "coordinates": rings}


def read(folder, document):
    text = document if isinstance(document, str) else json.dumps(document)
    return read_ungradable(write(folder, {"a_ungradable.geojson": text}))


def placed(folder, xy, region):
    write(folder, {"a_ungradable.geojson": ungradable_geojson(region)})
    return read_points(write(folder, {"a_coords.csv": matlab_list(xy)}), Canvas(SHAPE))


def left_out_px2(region):
    return 200 * 100 - region.geometry(SHAPE).area


def test_what_is_written_is_geojson_and_reads_back_the_same(tmp_path):
    region = Region((), (box(-0.5, 2, 9.25, 7), box(20, 20, 30, 40)), (Cause.BORDER, None))
    text = ungradable_geojson(region)
    assert shapely.from_geojson(text).area == 9.75 * 5 + 200
    assert [each["properties"] for each in json.loads(text)["features"]] == [
        {"cause": "border"},
        {"cause": None},
    ]
    assert read(tmp_path, text).region == region
    assert read(tmp_path, ungradable_geojson(Region())).region.is_whole


def test_holes_stay_gradable_and_every_part_keeps_its_cause(tmp_path):
    ring = [box(10, 10, 90, 90), box(20, 20, 30, 30), box(50, 50, 70, 70)]
    several = {"type": "MultiPolygon", "coordinates": [ring, [box(100, 0, 110, 10)]]}
    region = read(tmp_path, feature(several, "Vessel shadow")).region
    assert left_out_px2(region) == pytest.approx(6400 - 100 - 400 + 100)
    inside = region.contains(np.array([[25.0, 25], [61, 61], [40, 40], [105, 5]]), SHAPE)
    assert inside.tolist() == [True, True, False, False]
    assert set(region.causes) == {Cause.VESSEL}


def test_an_outline_that_crosses_itself_leaves_out_both_its_lobes(tmp_path):
    found = read(tmp_path, polygon([(0, 0), (20, 20), (20, 0), (0, 20)]))
    assert left_out_px2(found.region) == pytest.approx(200)


def test_an_area_of_unknown_cause_is_still_left_out(tmp_path):
    found = read(tmp_path, [feature(polygon(box(0, 0, 5, 5)), "eyelash")])
    assert (left_out_px2(found.region), found.region.causes) == (25, (None,))
    assert "“eyelash” is unknown" in found.notes[0]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("", "truncated or damaged"),
        (ungradable_geojson(areas(box(0, 0, 5, 5)))[:-20], "truncated or damaged"),
        ({"images": []}, "is not a GeoJSON FeatureCollection"),
        (feature({"type": "Point", "coordinates": [1, 2]}), "feature 1: is not a Polygon"),
        (feature(None), "feature 1: is not a Polygon"),
        (polygon([(0, 0), (5, 5)]), "fewer than three corners"),
        (polygon(box(0, 0, np.nan, 5)), "not a position in pixels"),
        (polygon(box(0, 0, "wide", 5)), "truncated or damaged"),
    ],
)
def test_a_damaged_file_is_named_with_its_cause(tmp_path, document, cause):
    with pytest.raises(InputError, match=f"a_ungradable.geojson: .*{cause}"):
        read(tmp_path, document)


def test_areas_that_miss_the_image_are_refused(tmp_path):
    with pytest.raises(InputError, match="may belong to another image"):
        placed(tmp_path, MOSAIC, areas(box(300, 300, 400, 400)))


@pytest.mark.parametrize(
    "outline", [box(-1, -1, 120, 101), box(60, -1, 140, 101), box(40, 15, 160, 85)]
)
def test_an_empty_ungradable_area_is_not_taken_for_an_ungraded_one(tmp_path, outline):
    region = areas(outline)
    assert placed(tmp_path, MOSAIC[region.contains(MOSAIC, SHAPE)], region).region == region


def test_marks_on_part_of_an_image_grade_it_up_to_the_edge_of_a_vessel(tmp_path):
    vessel = areas(box(30, -1, 60, 101))
    xy = MOSAIC[vessel.contains(MOSAIC, SHAPE) & (MOSAIC[:, 0] < 100)]
    found = placed(tmp_path, xy, vessel)
    probes = np.array([(x, 50.0) for x in (15, 29.9, 45, 60.1, 80, 150)])
    assert found.region.contains(probes, SHAPE).tolist() == [True, True, False, True, True, False]
    assert found.ungradable == vessel


def test_where_a_detector_found_no_cones_the_retina_is_still_measured(tmp_path):
    survivors = Points.at(MOSAIC[MOSAIC[:, 0] < 100], score=0.9)
    detections = write(tmp_path, {"a.csv": coneloop_csv(survivors)})
    assert read_points(detections, Canvas(SHAPE)).region.is_whole
    graded = np.ones(len(survivors), bool)
    exported = write(tmp_path, {"b.csv": coneloop_csv(survivors, graded=graded)})
    assert not read_points(exported, Canvas(SHAPE)).region.is_whole


def test_areas_belong_only_to_the_points_that_they_lie_beside(tmp_path):
    vessel, points = areas(box(30, 0, 40, 90)), matlab_list(MOSAIC)
    files = {"images/a_confocal.tif": IMAGE, "images/a_split.tif": IMAGE}
    for folder in ("same", "other-channel", "none"):
        files[f"{folder}/a_confocal.csv"] = files[f"{folder}/a_split.csv"] = points
    for name in ("same/A_confocal_Ungradable.GeoJSON", "other-channel/a_split_ungradable.geojson"):
        files[name] = ungradable_geojson(vessel)
    write(tmp_path, files)

    def region(points):
        return load_labelled(tmp_path / "images", tmp_path / points)[0].region

    assert region("same") == region("same/a_confocal.csv") == vessel
    assert region("other-channel").is_whole
    assert region("none").is_whole


def test_cones_and_rods_in_two_files_share_one_set_of_areas(tmp_path):
    vessel = areas(box(30, 0, 40, 90))
    files = {"a.tif": IMAGE, "a_ungradable.geojson": ungradable_geojson(vessel)}
    files |= {"a_coords.csv": matlab_list(MOSAIC), "a_rods_coords.csv": matlab_list(MOSAIC + 1)}
    write(tmp_path, files)
    (sources,) = find_marks(pair_channels(find_images(tmp_path)), tmp_path).by_image
    assert [marks.ungradable.region for marks in sources] == [vessel, vessel]
    assert load_labelled(tmp_path, tmp_path)[0].region == vessel
