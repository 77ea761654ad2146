import csv
import io
import re
import zipfile

import numpy as np
from playwright.sync_api import expect

from backend.imaging.models import Image
from backend.imaging.pixels import load_channels
from tests.backend.analysis.marked import lattice
from tests.backend.exchange.conftest import Desk
from tests.backend.seats import Seat
from tests.browser.fixtures import assert_accessible
from tests.lab_files import image, pixels, tiff, write


def drop(page, *paths):
    """As from a file manager. A script's own drop event cannot carry a folder."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 800, "y": 250, "data": data})


def open_import(page_for, project, lead):
    page = page_for(lead)
    page.goto(f"/projects/{project.pk}/import")
    expect(page.get_by_text("Drop files, a folder or a zip here")).to_be_visible()
    return page


def test_a_dropped_folder_is_previewed_put_right_and_imported(page_for, project, lead, tmp_path):
    files = {
        "study/Zoë/roi 1.tif": image(),
        "study/Zoë/marks/roi 1_coords.csv": "8;4\r\n8;45\r\n8;45\r\n",
        "study/Al/roi 2.tif": image(1),
        "study/Al/cut.tif": image(2)[:400],
        "study/.DS_Store": "clutter",
        "scale.csv": "roi,0.45\n",
    }
    write(tmp_path, files)
    page = open_import(page_for, project, lead)
    assert_accessible(page)

    drop(page, tmp_path / "study", tmp_path / "scale.csv")
    problems = page.get_by_role("list", name="problem")
    expect(problems.get_by_role("listitem")).to_have_text(
        [re.compile(r"^cut\.tif: is truncated"), re.compile("only with x and y swapped")]
    )
    confirm = page.get_by_role("button", name="Import 2 images")
    expect(page.get_by_text("2 images have no subject")).to_be_visible()
    expect(confirm).to_be_disabled()

    page.get_by_label("Take the subject from").select_option("folder")
    expect(page.get_by_label("Split of Zoë")).to_be_visible()
    page.get_by_label("Convention of this image").select_option("yx-from-1")
    expect(page.get_by_text("1 duplicate point left out")).to_be_visible()
    cones = page.get_by_role("img", name="roi 1 with its points").locator("[data-layer=cones]")
    expect(cones).to_have_attribute("d", "M3,7h0M44,7h0")
    assert_accessible(page)
    assert not Image.objects.exists()

    confirm.click()
    expect(page.get_by_text("Imported 2 new images")).to_be_visible()
    expect(problems).to_contain_text("cut.tif")
    marked = Image.objects.get(batch__subject__code="Zoë")
    assert (marked.reference.read_points().xy.tolist(), marked.um_per_px) == (
        [[3, 7], [44, 7]],
        0.45,
    )


def test_a_choice_that_did_not_reach_the_server_can_be_sent_again(
    page_for, project, lead, tmp_path
):
    write(tmp_path, {"JC_0001_confocal_0001.tif": image()})
    page = open_import(page_for, project, lead)
    drop(page, tmp_path / "JC_0001_confocal_0001.tif")
    confirm = page.get_by_role("button", name="Import 1 image")
    expect(confirm).to_be_enabled()

    page.route("**/preview", lambda route: route.abort(), times=1)
    page.get_by_label("Split of JC_0001").select_option("test")
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    expect(confirm).to_be_disabled()
    page.get_by_role("button", name="Preview these files").click()
    confirm.click()
    expect(page.get_by_text("Imported 1 new image")).to_be_visible()
    assert Image.objects.get().batch.subject.split == "test"


def test_a_question_is_answered_a_file_mended_and_another_removed(
    page_for, project, lead, tmp_path
):
    Desk(Seat(lead, project).client, project).take_in({"JC_0002.tif": image()}, um_per_px=0.3)
    files = {"scale.csv": "JC_0002,0.4\n", "sheet.csv": "subject,scale\nJC_0002,0.5\n"}
    write(tmp_path, files | {"JC_0002.csv": "4,8\nfive,9\n", "JC_0003.tif": image(1)[:400]})
    page = page_for(lead)
    page.goto(f"/projects/{project.pk}/import")
    page.get_by_label("Choose files").set_input_files(sorted(tmp_path.glob("*.[ct][si][vf]")))

    page.get_by_label("For the scale of JC_0002").select_option("sheet.csv")
    expect(page.get_by_text("scale: from 0.3 µm per pixel to 0.5 µm per pixel")).to_be_visible()
    problems = page.get_by_role("list", name="problem").get_by_role("listitem")
    expect(problems).to_have_count(2)
    assert_accessible(page)
    page.get_by_role("button", name="Remove JC_0003.tif").click()
    expect(problems).to_have_count(1)
    page.get_by_label("Choose files").set_input_files(write(tmp_path, {"JC_0002.csv": "4,8\n"}))
    expect(page.get_by_text("cones: from 0 to 1")).to_be_visible()
    expect(problems).to_have_count(0)

    page.get_by_role("button", name="Import 1 image").click()
    expect(page.get_by_text("and updated 1")).to_be_visible()
    stored = Image.objects.get()
    assert (stored.um_per_px, stored.reference.point_count) == (0.5, 1)


def test_a_multi_page_file_asks_what_its_pages_are_and_comes_in_once(
    page_for, project, lead, tmp_path
):
    stack = tiff(np.stack([pixels(1), pixels(2)]), photometric="minisblack")
    path = write(tmp_path, {"JC_0002.tif": stack})
    page = open_import(page_for, project, lead)

    page.get_by_label("Choose files").set_input_files(path)
    expect(page.get_by_text("JC_0002.tif has several pages")).to_be_visible()
    page.reload()
    page.get_by_label("Pages").select_option("split,confocal,dark-field")
    page.get_by_role("button", name="Import 1 image").click()
    expect(page.get_by_text("Imported 1 new image")).to_be_visible()
    np.testing.assert_array_equal(load_channels(Image.objects.get())["confocal"], pixels(2))

    drop(page, path)
    page.get_by_label("Pages").select_option("split,confocal,dark-field")
    expect(page.get_by_text("The project already has all of this")).to_be_visible()
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_text("Drop files, a folder or a zip here")).to_be_visible()


def test_a_lead_exports_one_subject_for_sharing(page_for, project, lead):
    page = page_for(lead)
    page.goto(f"/projects/{project.pk}/export")
    expect(page.get_by_text("Nothing to export yet")).to_be_visible()
    assert_accessible(page)
    wanted, _ = (lattice(project, subject=code, side=60) for code in ("JC_0002", "JC_0003"))
    page.reload()

    page.get_by_label("Metricks").check()
    page.get_by_text("Subjects: all").click()
    page.get_by_label("JC_0002").check()
    page.get_by_label("Replace subject codes").check()
    page.get_by_role("button", name="Export", exact=True).dblclick(delay=300)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with page.expect_download() as key:
        page.get_by_role("link", name="Private key to the codes").click()
    assert_accessible(page)
    expect(page.get_by_role("button", name="Remove")).to_have_count(1)

    (row,) = csv.DictReader(io.StringIO(key.value.path().read_text(encoding="utf-8-sig")))
    assert row["image"] == wanted.name
    with zipfile.ZipFile(download.value.path()) as archive:
        listed = archive.read(f"images/{row['new image name']}_coords.csv").decode().splitlines()
        assert "JC_000" not in "".join(archive.namelist())
    np.testing.assert_allclose(np.loadtxt(listed, delimiter=","), wanted.sample.points.xy + 1)

    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Your exports")).to_be_hidden()
