"""Grading blind and masked, and settling, through the pages."""

import re

from playwright.sync_api import expect

from ml.points import Kind
from tests.backend.grading.test_settling import LEFT, RIGHT, outline
from tests.backend.seats import plain_image, plain_images
from tests.browser.editor_driver import EditorDriver, open_editor
from tests.browser.fixtures import assert_accessible


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_blind_grader_is_new_to_the_image_and_leaves_the_first_grading_alone(
    page_for, seat, project, lead, grader, grader2
):
    watched, image = plain_images(project, 2)
    page = page_for(grader2)
    open_editor(page, watched).expect_count(12)
    seat(lead).set(second_grading_share=1)
    for each in (watched, image):
        first = seat(grader).open(each).add(50, 50).submit()
    assert seat(grader2).queue() == [image.pk]

    page.goto(f"/projects/{project.pk}/images")
    row = page.get_by_role("row").filter(has_text=image.name)
    expect(row).to_contain_text("Yours to grade blind")
    expect(row).not_to_contain_text("grader1")
    row.get_by_role("link").click()
    editor = EditorDriver(page)
    editor.expect_count(12)
    editor.click((60, 40), button="right")
    editor.submit()
    expect(page.get_by_text("Your queue is empty")).to_be_visible()

    page.go_back()
    editor.expect_count(13)
    expect(page.get_by_text("these are the first grader's marks")).to_be_visible()
    expect(page.get_by_role("button", name="Submit and next")).to_have_count(0)
    editor.press("Enter")
    page.goto(f"/projects/{project.pk}/images/{image.pk}/history")
    expect(page.get_by_role("button", name="Version 2")).to_contain_text("Graded blind by grader2")
    expect(page.get_by_role("button", name="Restore")).to_have_count(0)
    image.refresh_from_db()
    assert (image.reference_id, image.versions.count()) == (first["id"], 2)


def test_a_masked_grader_gets_no_scale_and_no_stored_id(page_for, seat, project, lead, grader):
    image = plain_image(project, um_per_px=0.457, eccentricity_deg=1.27)
    seat(lead).set(masked_grading=True)
    page = page_for(grader)
    page.goto(f"/projects/{project.pk}/images")
    expect(page.get_by_role("cell", name="about 1°")).to_be_visible()
    expect(page.get_by_role("table")).not_to_contain_text(re.compile("µm|0.457"))
    expect(page.get_by_role("table").locator("img")).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("link", name=image.masked_name, exact=True).click()
    editor = EditorDriver(page)
    editor.expect_count(12)
    assert not page.url.endswith(f"/{image.pk}")
    expect(page.get_by_role("banner")).to_contain_text("about 1°")
    editor.click((60, 40), button="right")
    editor.submit()
    expect(page.get_by_text("Your queue is empty")).to_be_visible()

    page.go_back()
    page.get_by_role("button", name="History").click()
    expect(page.get_by_role("button", name="Removed: 1")).to_be_visible()
    page.goto(f"/projects/{project.pk}/images/{image.pk}")
    expect(page.get_by_text("Grading is masked")).to_be_visible()


def test_a_lead_settles_areas_and_kinds_but_no_returned_image(
    page_for, seat, project, lead, grader, grader2
):
    halved, apart, returned = images = plain_images(project, 3)
    one, two, boss = seat(grader), seat(grader2), seat(lead)
    boss.set(review_required=True, second_grading_share=1)
    one.open(halved).add(30, 30, Kind.ROD).submit()
    one.open(apart).edit(outlines=outline("graded", LEFT)).submit()
    rejected = one.open(returned).remove(1).submit()
    blurred = two.open(halved).edit(outlines=outline("ungradable", RIGHT), kinds=["cone", "rod"])
    blurred.add(30, 50, Kind.ROD).submit()
    two.open(apart).edit(outlines=outline("graded", RIGHT)).submit()
    two.submit(returned)
    comments = [{"text": "One is missing", "x": None, "y": None}]
    boss.post(f"images/{returned.pk}/versions/{rejected['id']}/return", comments=comments)

    page = page_for(lead)
    page.goto(f"/projects/{project.pk}/images/{returned.pk}/settle")
    expect(page.get_by_text("This image was returned to its grader")).to_be_visible()
    page.goto(f"/projects/{project.pk}/second-gradings")
    rows = [page.get_by_role("row").filter(has_text=image.name) for image in images]
    expect(rows[1]).to_contain_text(re.compile("nothing in common.*2.*Settle"))
    expect(rows[2]).to_contain_text("Returned to its grader")

    rows[0].get_by_role("link", name="Settle").click()
    for name in ("Agreed: 6", "Second’s ungradable", "Leave rods ungraded"):
        expect(page.get_by_role("button", name=name)).to_be_visible()
    page.get_by_role("button", name="Count the rods that they graded").click()
    page.reload()
    page.get_by_role("button", name="Count this area, with 6 marks").click()
    assert_accessible(page)
    press(page, "Save as the checked version")
    expect(page.get_by_role("alert")).to_contain_text("Nobody graded the rods in the areas")
    page.get_by_role("button", name="Leave this area out").click()
    press(page, "Save as the checked version")
    expect(rows[0]).to_contain_text("Settled")

    halved.refresh_from_db()
    settled = halved.reference.read_grading()
    checked = settled.points[settled.is_graded(halved.shape)]
    assert (len(checked), checked.of_kind(Kind.ROD).xy.tolist()) == (7, [[30, 50]])
    assert len(settled.region.ungradable) == 1
