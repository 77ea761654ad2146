import csv
import shutil

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner

from backend.cli.main import main
from ml.formats.columns import coneloop_csv
from ml.points import Kind, Points
from ml.samples import Modality
from ml.simulator import simulate
from tests.requirements import real_data


def run(*arguments):
    return CliRunner().invoke(main, ["track", *map(str, arguments)], catch_exceptions=False)


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def save(folder, name, *, seed=0, visit=0, left=0, lesion_um=0):
    image = simulate(size_px=240, seed=seed, visit=visit, vessels=False, lesion_um=lesion_um)
    xy = image.points.of_kind(Kind.CONE).xy - [left, 0]
    folder.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(folder / f"{name}.tif", image.channels[Modality.CONFOCAL][:, left:])
    (folder / f"{name}.csv").write_text(coneloop_csv(Points.at(xy[xy[:, 0] >= 0])))
    return len(xy)


def test_real_visits_of_a_healthy_eye_show_no_loss_and_another_eye_is_left_out(tmp_path):
    visits = real_data("repeat-visits")
    own = [
        min((visits / "20076R" / day).iterdir()) for day in ("3_9_2017", "4_25_2017", "5_17_2017")
    ]
    stranger = min((visits / "20053R").rglob("*.tif"))

    result = run(*own, stranger, "--out", tmp_path)

    assert "Aligned 3 of 4 images" in result.stdout
    assert f"Not aligned: {stranger.stem}" in result.stdout
    assert "From 2017-03-09 to 2017-05-17" in result.stdout
    assert [row["aligned"] for row in rows_of(tmp_path / "images.csv")] == ["yes"] * 3 + ["no"]
    states = {}
    for row in rows_of(tmp_path / "cells.csv"):
        states.setdefault(row["cell"], {})[row["image"]] = row["state"]
    histories = [[one.get(path.stem) for path in own] for one in states.values()]
    judged = [one for one in histories if {*one} <= {"seen", "not-seen"}]
    assert len(judged) > 1000
    assert judged.count(["seen", "not-seen", "not-seen"]) < 0.005 * len(judged)
    counts = (np.array(judged) == "seen").sum(axis=0)
    assert counts.std(ddof=1) / counts.mean() < 0.025
    assert tifffile.imread(tmp_path / "average.tif").max() == 65535


def test_a_graders_marks_show_the_lost_cones_however_often_it_is_run(tmp_path):
    before = save(tmp_path / "2024-01-05", "eye")
    after = save(tmp_path / "2024-07-05", "eye", visit=1, left=15, lesion_um=25)
    save(tmp_path / "2025-01-05", "eye", visit=2, left=30, lesion_um=25)
    arguments = (tmp_path, "--points", tmp_path, "--out", tmp_path / "out")

    results = [run(*arguments), run(*arguments)]

    for result in results:
        assert "Aligned 3 of 3 images" in result.stdout, result.stderr
        assert f"{before - after} not seen and 0 new" in result.stdout
        assert f"visits or more: {before - after} of" in result.stdout
    assert rows_of(tmp_path / "out" / "images.csv")[0]["image"] == "2024-01-05/eye"


def test_without_dates_nothing_is_called_lost(tmp_path):
    for visit, name in enumerate("cab"):
        save(tmp_path, name, visit=visit, lesion_um=25 * bool(visit))

    result = run(tmp_path, "--points", tmp_path, "--out", tmp_path / "out")

    assert "losses are not known" in result.stdout
    assert "Lost" not in result.stdout


@pytest.mark.parametrize(
    ("seed", "existing", "cause"),
    [(1, None, "no two of the images show the same cones"), (0, "cells.csv", "someone's work")],
)
def test_it_refuses_and_writes_nothing(tmp_path, seed, existing, cause):
    save(tmp_path / "in", "one")
    save(tmp_path / "in", "two", seed=seed, visit=1)
    (out := tmp_path / "out").mkdir()
    if existing:
        shutil.copy(tmp_path / "in" / "one.csv", out / existing)

    result = run(tmp_path / "in", "--points", tmp_path / "in", "--out", out)

    assert result.exit_code == 1
    assert cause in result.stderr
    assert [file.name for file in out.iterdir()] == [existing] * bool(existing)
