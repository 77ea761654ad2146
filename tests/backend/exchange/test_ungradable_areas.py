import pytest

from backend.imaging.models import Image
from ml.formats.ungradable import ungradable_geojson
from ml.regions import Cause, Region
from tests.lab_files import image, zipped

VESSEL = Region((), (((10, 0), (15, 0), (15, 25), (10, 25)),), (Cause.VESSEL,))
POINTS = {"found/JC_0002_a.csv": "x,y,kind\n3,7,cone\n19,19,cone\n"}
AREAS = {"found/JC_0002_a_ungradable.geojson": ungradable_geojson(VESSEL)}
MARKED = {"images/JC_0002_a.tif": image(), **POINTS}
FILES = MARKED | AREAS


@pytest.mark.parametrize("files", [FILES, {"study.zip": zipped(FILES)}], ids=["folder", "zip"])
def test_checked_points_come_with_their_areas(desk, files):
    assert desk.preview(files)["remarks"] == []
    assert "as ungradable" in desk.rows()[0]["notes"][0]
    assert len(desk.client.get(f"{desk.url}/preview/0/drawing").json()["ungradable"]) == 1
    desk.finish(desk.confirm(), desk.url)
    assert Image.objects.get().reference.read_region() == VESSEL


def test_areas_that_come_later_with_the_same_points_make_one_new_version(desk):
    desk.take_in(MARKED)
    for _ in range(2):
        desk.take_in(POINTS | AREAS)
    regions = [version.read_region() for version in Image.objects.get().versions.order_by("pk")]
    assert regions == [Region(), VESSEL]


def test_areas_without_their_points_are_said_to_be_unused(desk):
    desk.take_in(MARKED)
    (remark,) = desk.preview(AREAS)["remarks"]
    assert "no points of that name" in remark["message"]


def test_points_whose_areas_are_damaged_are_not_imported(desk):
    summary = desk.take_in(MARKED | dict.fromkeys(AREAS, '{"type": "Feat'))
    assert summary["remarks"][0]["is_error"]
    assert "JC_0002_a_ungradable.geojson: cannot be read" in summary["remarks"][0]["message"]
    assert Image.objects.get().reference is None


def test_causes_come_back_from_an_export(desk, other_desk):
    desk.take_in(FILES)
    desk.export()
    other_desk.take_in({"export.zip": desk.zip})
    assert other_desk.project.images.get().reference.read_region() == VESSEL
