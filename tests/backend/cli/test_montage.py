import csv
import json
import shutil

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner

from backend.cli import metrics, montage
from benchmarks.montage import REAL_STEPS, step_errors_px
from ml.errors import InputError
from ml.folders import find_images
from ml.images.read import read_image
from ml.samples import Modality
from ml.simulator.files import visit_files
from ml.simulator.visit import simulate_visit
from tests.requirements import real_data


def run(*arguments, module=montage):
    return CliRunner().invoke(module.command, list(map(str, arguments)), catch_exceptions=False)


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("visit")
    visit = simulate_visit(grid=2, arm=0, strangers=0, tile_px=160, overlap=0.5, seed=31)
    for name, content in visit_files(visit, [Modality.CONFOCAL]):
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def visit(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "visit")


@pytest.mark.parametrize("folder", REAL_STEPS)
def test_the_real_tiles_are_placed_with_no_sheet(folder, tmp_path):
    files = sorted(real_data(folder).glob("*.tif"))

    run(*files, "--out", tmp_path, "--modality", "confocal")

    placed = rows(tmp_path / "tiles.csv")
    assert sorted((row["image"], row["piece"]) for row in placed) == [(f.stem, "1") for f in files]
    assert max(step_errors_px(real_data(folder), tmp_path)) < 3
    (piece,) = rows(tmp_path / "pieces.csv")
    pictures = [tifffile.imread(path) for path in tmp_path.glob("*.tif")]
    assert len(pictures) == (3 if folder == "tiles" else 1)
    assert {(each.shape, each.dtype) for each in pictures} == {
        ((int(piece["height"]), int(piece["width"])), read_image(files[0]).dtype)
    }


def test_the_montage_can_be_measured_and_a_second_run_replaces_only_its_own_files(visit):
    out = visit / "montage"
    tifffile.imwrite(visit / "blank.tif", np.zeros((40, 50), np.uint8))
    assert "Joined to no other tile: blank" in run(visit, "--out", out).stdout
    (visit / "blank.tif").unlink()
    (out / "notes.txt").write_text("mine")

    assert "Placed 4 tiles in 1 piece" in run(visit, "--out", out).stdout

    assert not [*out.glob("piece2*")]
    assert (out / "notes.txt").exists()
    measured = run(
        out / "piece1_confocal.tif", "--points", out / "piece1.csv", "--json", module=metrics
    )
    values = json.loads(measured.stdout)
    assert values["cells"] == pytest.approx(len(rows(out / "piece1.csv")), rel=0.01)
    (out / "piece1.csv").write_text("x,y\n1,2\n")
    with pytest.raises(InputError, match=r"piece1\.csv: exists, and may hold someone's work"):
        run(visit, "--out", out)


@pytest.mark.parametrize("other", ["visit2/{}", "{}_20240105", "OD/{}", "{}_followup"])
def test_another_visit_or_eye_is_placed_apart_and_named(visit, tmp_path, other):
    study = tmp_path / "study"
    for number, file in enumerate(sorted(visit.glob("*.tif"))):
        path = (other if number == 3 else "OS/baseline/{}_V00{}_20230105").format(
            f"t{number}", number
        )
        (study / path).parent.mkdir(parents=True, exist_ok=True)
        file.rename(study / f"{path}.tif")

    told = run(study, "--out", tmp_path / "out").stdout

    pieces = {row["image"][:2]: row["piece"] for row in rows(tmp_path / "out/tiles.csv")}
    assert pieces == {"t0": "1", "t1": "1", "t2": "1", "t3": "2"}
    assert "different subjects, eyes or visits" in told


def test_faulty_sheets_and_files_are_named_and_the_other_tiles_are_placed(visit, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(InputError, match=r"scales\.csv: is not a position sheet"):
        run(visit, "--out", out, "--positions", visit / "scales.csv")
    (visit / "positions.csv").write_text("0001,T1\n0002,T2\n0003,Q\n")
    with pytest.raises(InputError, match="line 3: “Q” is not a position"):
        run(visit, "--out", out, "--positions", visit / "positions.csv")
    assert "The sheet is not used" in run(visit, "--out", out).stderr
    (visit / "cut.tif").write_bytes(b"II*\0")

    with pytest.raises(InputError, match=r"cut\.tif: .*the others were placed"):
        run(visit, "--out", out)

    assert len(rows(out / "tiles.csv")) == 4


def test_images_of_the_rpe_are_placed_by_their_own_cells(tmp_path):
    field = read_image(find_images(real_data("rpe/fields"))[0])
    for name, left in (("a", 0), ("b", 90)):
        tifffile.imwrite(tmp_path / f"{name}.tif", field[:260, left : left + 200])

    run(tmp_path, "--out", tmp_path / "out", "--modality", "oct")

    first, second = rows(tmp_path / "out/tiles.csv")
    assert float(second["x"]) - float(first["x"]) == pytest.approx(90, abs=0.5)
    assert [row["cue"] for row in rows(tmp_path / "out/joins.csv")] == ["cones"]
    assert {row["kind"] for row in rows(tmp_path / "out/piece1.csv")} == {"rpe"}
