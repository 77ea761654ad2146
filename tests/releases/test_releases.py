"""What each release stored opens whole today."""

import csv
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from django.conf import settings

from ml.detection.starters import starter_path
from ml.simulator import simulate
from ml.simulator.files import image_files
from tests.backend.lab import PAIR
from tests.releases.reading import VISITS, read_lab, verdicts_in
from tests.services import Remote, Service, coneloop, own_lab

FROZEN = sorted(Path(__file__).parent.glob("*.zip"))
EARLIER = [one for one in FROZEN if one.stem != settings.VERSION]


@pytest.fixture(params=FROZEN, ids=lambda path: path.stem)
def release(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def test_this_release_is_frozen_too():
    assert [one.stem for one in FROZEN if one not in EARLIER] == [settings.VERSION]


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
    expected = json.loads((release / "expected.json").read_text())
    then, visits = expected["api"], expected.get("visits", {})  # 0.1.0 had no montages or tracks.
    web = Service("web", env=lab)
    try:
        lead = Remote(web, username="lead", password=password)
        now = read_lab(lead)
        assert as_then({path: lead.get(path).json() for path in visits}, visits) == visits
    finally:
        web.kill()
    if visits:
        coneloop("export", "--project", VISITS, "--out", release / "now.zip", env=lab, check=True)
        assert verdicts_in(release / "now.zip") == verdicts_in(release / "visits.zip") != []
    # The library gains today's starters and combinations, which may be in use for some channels.
    library, old_library = now.pop("/models"), then.pop("/models")
    old_models = old_library["models"]
    assert as_then(library["models"][-len(old_models) :], old_models) == old_models
    assert library["in_use"][0] == old_library["in_use"][0]
    assert as_then(now, then) == then
    whole, partly_graded = now["/images/2"], now["/images/3"]
    assert whole["graded_point_count"] == whole["point_count"]
    assert 0 < partly_graded["graded_point_count"] < partly_graded["point_count"]


@pytest.mark.parametrize("release", EARLIER, ids=lambda path: path.stem, indirect=True)
def test_new_images_get_todays_starters_and_old_figures_are_computed_again(release):
    lab, images = own_lab(release / "data"), release / "images"
    password = coneloop("account", "lead", env=lab, check=True).stdout.split()[-1]
    then = json.loads((release / "expected.json").read_text())["api"]
    images.mkdir()
    for name, content in image_files(
        replace(simulate(eccentricity_deg=1), name="JC_9001_a")
    ).items():
        (images / name).write_bytes(content)
    web = Service("web", env=lab)
    try:
        lead = Remote(web, username="lead", password=password)

        def get(path):
            return lead.get(f"/api/projects/1/{path}")

        assert not get("dashboard").json()["up_to_date"]
        assert get("analysis/report").status_code == 409
        options = ("--project", then[""]["name"], "--split", "train")
        coneloop("import", images, *options, env=lab, check=True)

        assert get("dashboard").json()["up_to_date"]
        (new,) = (
            one for one in get("images").json()["results"] if one["name"].startswith("JC_9001")
        )
        names = get(f"images/{new['id']}/analysis").json()["detector"].split(" + ")
        models = {one["name"]: one["id"] for one in get("models").json()["models"]}
        files = [get(f"models/{models[name]}/file").content for name in names]
        assert files == [starter_path(one).read_bytes() for one in PAIR]
        scored = {row["model"] for row in get("dashboard").json()["scores"]}
        assert scored >= {row["model"] for row in then["/dashboard"]["scores"]}
        now = read_lab(lead)
    finally:
        web.kill()
    for number in (1, 2, 3, 4, 8):  # Those that people had worked on.
        assert now[f"/images/{number}/draft"] == then[f"/images/{number}/draft"]


def points_in(export):
    """Each point file's rows, as text under their columns' names."""
    with zipfile.ZipFile(export) as archive:
        files = [one for one in archive.namelist() if one.startswith("points/")]
        return {one: list(csv.DictReader(archive.read(one).decode().splitlines())) for one in files}


def test_its_export_imports_and_its_model_detects(release):
    lab, project = own_lab(release / "new"), ("--project", "Again")
    coneloop("import", release / "export.zip", *project, env=lab, check=True)
    coneloop("export", *project, "--out", release / "again.zip", env=lab, check=True)
    now, then = points_in(release / "again.zip"), points_in(release / "export.zip")
    assert now.keys() == then.keys()
    assert as_then(now, then) == then != {}

    if (visits := release / "visits.zip").exists():
        coneloop("import", visits, "--project", VISITS, env=lab, check=True)
        coneloop("export", "--project", VISITS, "--out", release / "now.zip", env=lab, check=True)
        said = ("x", "y", "is_lost")  # Like the points, they are now the importer's.
        assert verdicts_in(release / "now.zip", said) == verdicts_in(visits, said) != []

    model = release / json.loads((release / "expected.json").read_text())["model"]
    images, found = release / "images", release / "found"
    coneloop("simulate", "--out", images, "--eccentricity", 0.5, "--size", 128, check=True)
    (confocal,) = images.glob("*confocal*.tif")
    coneloop("detect", confocal, "--model", model, "--out", found, check=True)
    score = coneloop("score", confocal, "--points", images, "--found", found, "--json", check=True)
    assert json.loads(score.stdout)["f1"] > 0.9
