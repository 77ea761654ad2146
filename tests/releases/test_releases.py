"""What each release stored opens whole today."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.releases.reading import read_lab
from tests.services import Remote, Service, coneloop, own_lab


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def release(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def as_then(now, then):
    """Today's answer, without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_then(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


@pytest.mark.parametrize("restored", [False, True], ids=["data folder", "backup"])
def test_the_lab_opens_whole(release, restored):
    lab = own_lab(release / "data")
    if restored:
        (release / "data" / "coneloop.sqlite3").unlink()
        coneloop("restore", release / "backup.zip", env=lab, check=True)
    password = coneloop("account", "lead", env=lab, check=True).stdout.split()[-1]
    coneloop("doctor", "database", "files", env=lab, check=True)
    web = Service("web", env=lab)
    try:
        now = read_lab(Remote(web, username="lead", password=password))
    finally:
        web.kill()
    then = json.loads((release / "expected.json").read_text())["api"]
    assert as_then(now, then) == then
    whole, partly_graded = now["/images/2"], now["/images/3"]
    assert whole["graded_point_count"] == whole["point_count"]
    assert 0 < partly_graded["graded_point_count"] < partly_graded["point_count"]


def points_in(export):
    with zipfile.ZipFile(export) as archive:
        return {one: archive.read(one) for one in archive.namelist() if one.startswith("points/")}


def test_its_export_imports_and_its_model_detects(release):
    lab, project = own_lab(release / "new"), ("--project", "Again")
    coneloop("import", release / "export.zip", *project, env=lab, check=True)
    coneloop("export", *project, "--out", release / "again.zip", env=lab, check=True)
    assert points_in(release / "again.zip") == points_in(release / "export.zip") != {}

    model = release / json.loads((release / "expected.json").read_text())["model"]
    images, found = release / "images", release / "found"
    coneloop("simulate", "--out", images, "--eccentricity", 0.5, "--size", 128, check=True)
    (confocal,) = images.glob("*confocal*.tif")
    coneloop("detect", confocal, "--model", model, "--out", found, check=True)
    score = coneloop("score", confocal, "--points", images, "--found", found, "--json", check=True)
    assert json.loads(score.stdout)["f1"] > 0.9
