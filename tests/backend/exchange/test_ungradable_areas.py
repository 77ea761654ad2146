import pytest

from backend.imaging.models import Image
from ml.formats.ungradable import ungradable_geojson
from ml.regions import Cause, Region
from tests.backend.annotations.tabs import Tab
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


def test_proposals_come_with_their_areas_once_and_open_with_them(desk, api, grader):
    desk.take_in(MARKED, checked=False, split="train")
    for _ in range(2):
        desk.take_in(POINTS | AREAS, checked=False)
    stored = Image.objects.get()
    assert stored.proposals.filter(origin="imported").count() == 2
    (listed,) = Tab(api(grader), stored).header["outlines"]
    assert (listed["outline"]["part"], listed["outline"]["cause"]) == ("ungradable", "vessel")


def test_an_export_taken_as_proposals_keeps_its_areas(desk, other_desk):
    desk.take_in(FILES, split="train")
    desk.export()
    other_desk.take_in({"export.zip": desk.zip}, checked=False)
    assert other_desk.project.images.get().proposals.get().read_region() == VESSEL


def test_the_same_files_under_each_channels_name_count_once(desk):
    files = {}
    for seed, channel in enumerate(("confocal", "split"), 1):
        files |= {
            name.replace("_a", f"_{channel}"): text for name, text in (POINTS | AREAS).items()
        }
        files[f"JC_0002_{channel}.tif"] = image(seed)
    assert desk.preview(files)["remarks"] == []
    assert ["ungradable" in note for note in desk.rows()[0]["notes"]] == [True]


def test_areas_beside_a_channel_that_is_passed_over_are_said_to_be_unused(desk):
    files = {"JC_0002_confocal.tif": image(1), "JC_0002_split.tif": image(2)}
    files |= {"JC_0002_confocal.csv": "4,8\n", "JC_0002_split.csv": "4,8\n"}
    desk.preview(files | {"JC_0002_split_ungradable.geojson": ungradable_geojson(VESSEL)})
    (note,) = desk.rows()[0]["notes"]
    assert note.startswith("JC_0002_split_ungradable.geojson is not used")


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
