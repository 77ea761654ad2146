"""A montage's own export, and Coneloop's zip."""

import csv
import io
import zipfile

import numpy as np
import pytest
import tifffile

from backend.accounts.models import Role
from backend.accounts.projects import create_project
from backend.alignment.models import Montage
from backend.alignment.reading import layout_of
from backend.imaging.windows import cut_windows
from ml.formats.columns import coneloop_csv
from ml.windows import Cut
from tests.backend.alignment.conftest import Bench
from tests.factories import make_member

ALL = [1, 2, 3, 4]


def exported(bench):
    response = bench.client.post(f"{bench.desk.base}/{bench.path}/export")
    address = f"{bench.desk.base}/exports/{response.json()['id']}"
    bench.desk.finish(response, address)
    with zipfile.ZipFile(io.BytesIO(bench.client.get(f"{address}/download").getvalue())) as files:
        return {name: files.read(name) for name in files.namelist()}


def rows(content):
    return list(csv.DictReader(content.decode().splitlines()))


def check(bench, video, points):
    bench.desk.take_in({f"{bench.image(video).name}.csv": coneloop_csv(points)})


def test_the_export_has_the_picture_each_cone_once_and_the_placements(placed):
    files = exported(placed)
    piece = placed.montage["pieces"][0]
    picture = tifffile.imread(io.BytesIO(files["piece1_confocal.tif"]))
    assert picture.shape == (piece["height"], piece["width"])
    first = rows(files["tiles.csv"])[0]
    assert first["image"] == f"{placed.visit.tiles[0].name}_confocal"
    centre = [float(first["x"]), float(first["y"])]
    assert centre == pytest.approx(placed.tile(1)["place"]["centre"], abs=0.02)
    cones = {cone for tile in placed.visit.tiles for cone in tile.cones.ids.tolist()}
    assert len(rows(files["piece1.csv"])) == pytest.approx(len(cones), rel=0.1)
    readme = files["README.txt"].decode()
    assert all(word in readme for word in ("SIMULATED", "UNCHECKED", "0 of 4", "Fovea: x"))

    check(placed, 1, placed.visit.tiles[0].cones)
    unscored = [row for row in rows(exported(placed)["piece1.csv"]) if not row["score"]]
    assert len(unscored) == pytest.approx(len(placed.visit.tiles[0].cones), rel=0.03)


def test_a_test_subjects_export_has_no_models_points_nor_marks_that_are_to_be_graded_blind(bench):
    bench.take_in(split="test").place()
    assert bench.pieces() == [ALL]
    assert not rows(exported(bench)["piece1.csv"])
    cones = bench.visit.tiles[0].cones
    check(bench, 1, cones)
    assert len(rows(exported(bench)["piece1.csv"])) == pytest.approx(len(cones), rel=0.03)

    (window,) = cut_windows([(bench.image(4), Cut(left=110, top=120, side=60, margin=10))])
    bench.open(window).add(15, 25).submit()
    marks = [(float(row["x"]), float(row["y"])) for row in rows(exported(bench)["piece1.csv"])]
    expected = layout_of(Montage.objects.get()).to_montage(str(bench.image(4).pk), (115, 135))
    assert np.linalg.norm(marks - expected, axis=1).min() < 0.01
    bench.post("images/delete", image_ids=[window.pk], confirm_count=1)

    other = Bench(make_member(bench.project, "other", Role.LEAD), bench.project)
    other.path = bench.path
    assert bench.assign([bench.image(1)], [other.user], blind=True) == 1
    assert not rows(exported(other)["piece1.csv"])


@pytest.mark.parametrize("replace_codes", [False, True])
def test_coneloops_zip_brings_a_montage_back(placed, lead, replace_codes):
    placed.leave_out(2)
    placed.mend("images/describe", [3], details={"position": {"unit": "deg", "distance": 9}})
    placed.desk.export(replace_codes=replace_codes)
    other = Bench(lead, create_project(name="Other", lead=lead))
    assert other.desk.take_in({"export.zip": placed.desk.zip})["hinted_images"] == 4
    (summary,) = other.work().get("montages")
    other.path = f"montages/{summary['id']}"

    def told(bench):
        montage = bench.montage
        parts = ("left_out", "place", "eccentricity_deg", "position_from")
        tiles = [[tile[part] for part in parts] for tile in montage["tiles"]]
        return tiles, montage["fovea"], [join["confidence"] for join in montage["joins"]]

    assert told(other) == told(placed)
    for bench in (placed, other):
        bench.set_fovea(np.array([10.0, 20.0]))
    assert told(other) == told(placed)
    assert other.desk.take_in({"export.zip": placed.desk.zip})["updated_images"] == 0
    assert len(other.get("montages")) == 1


def test_a_zip_of_some_tiles_has_their_positions_and_no_montage(placed):
    check(placed, 1, placed.visit.tiles[0].cones)
    files = placed.desk.export(statuses=["checked"])
    assert not [name for name in files if name.startswith("montages/")]
    assert str(placed.image(1).position_temporal) in files["manifest.json"].decode()
