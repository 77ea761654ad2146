"""A lead puts right a muddled import, through the pages."""

from playwright.sync_api import expect

from backend.imaging.models import Image
from tests.backend.exchange.conftest import Desk
from tests.browser.fixtures import assert_accessible
from tests.browser.loop_driver import go_to
from tests.browser.test_team import press
from tests.lab_files import image


def test_from_a_muddled_import_to_the_right_subjects(
    start_service, open_browser, api, project, lead
):
    desk = Desk(api(lead), project)
    names = ("JC_0002_OD_a_confocal", "JC_0002_OD_a_split_det", "JC_0020_20240220_OS_b")
    desk.take_in({f"{name}.tif": image(seed) for seed, name in enumerate(names)}, split="train")
    desk.take_in({"XX_0001_stray.tif": image(9)})
    page = open_browser(start_service("web"), lead)
    dialog = page.get_by_role("dialog")

    def says(words):
        expect(page.get_by_role("status").filter(has_text=words)).to_be_visible()

    page.goto(f"/projects/{project.pk}/import")
    press(page.get_by_role("row").filter(has_text="XX_0001"), "Undo")
    expect(dialog).to_contain_text("Removes 1 image that it brought.")
    press(dialog, "Undo the import")
    says("Removed 1 image that it brought.")

    go_to(page, "Subjects")
    page.get_by_role("link", name="JC_0020").click()
    page.get_by_role("button", name="Merge").click()
    dialog.get_by_label("Into").select_option(label="JC_0002 (training)")
    press(dialog, "Merge")
    says("Merged “JC_0020”, with 1 image, into “JC_0002”.")
    press(page.get_by_role("row").filter(has_text="Unnamed visit"), "Merge")
    dialog.get_by_label("Into").select_option(label="2024-02-20")
    press(dialog, "Merge")
    says("Merged the unnamed visit")
    expect(page.get_by_role("button", name="Name or date")).to_have_count(1)
    press(page, "Name or date")
    dialog.get_by_label("Name").fill("baseline")
    press(dialog, "Save")
    says("to baseline")

    page.get_by_role("link", name="1 image").first.click()
    expect(page.get_by_label("Select JC_0020")).to_be_hidden()
    press(page, "Select all 1")
    press(page, "Channels")
    dialog.get_by_label("is now called").select_option("split")
    dialog.get_by_label("Is really").select_option("part")
    press(dialog, "Change")
    says("is now an image of its own")
    page.get_by_label("Select JC_0002_OD_a_split_det").check()
    press(page, "Move")
    dialog.get_by_label("Subject").select_option("new")
    dialog.get_by_label("New code").fill("JC_0003")
    assert_accessible(page)
    press(dialog, "Move")
    says("Moved 1 image of “JC_0002” to “JC_0003”.")

    assert set(Image.objects.values_list("batch__subject__code", "batch__label", "name")) == {
        ("JC_0002", "baseline", "JC_0002_OD_a"),
        ("JC_0002", "baseline", "JC_0020_20240220_OS_b"),
        ("JC_0003", "baseline", "JC_0002_OD_a_split_det"),
    }
