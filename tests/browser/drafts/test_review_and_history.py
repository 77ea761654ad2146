from playwright.sync_api import expect

from backend.annotations.models import Comment
from ml.points import Kind
from tests.backend.annotations.tabs import Tab
from tests.browser.editor_driver import EditorDriver, open_editor
from tests.browser.fixtures import assert_accessible

REMARK = "A <b>rod</b>, not a cone"


def test_an_image_is_returned_with_a_pin_corrected_and_approved(
    page_for, api, project, image, lead, grader
):
    review = page_for(lead)
    review.goto(f"/projects/{project.pk}/review")
    expect(review.get_by_text("Review is off in this project")).to_be_visible()
    assert_accessible(review)
    project.review_required = True
    project.save()
    Tab(api(grader), image).remove(1).submit()

    review.reload()
    expect(review.get_by_role("button", name="Removed: 1")).to_be_visible()
    EditorDriver(review).click((60, 40))
    review.keyboard.type(REMARK)
    assert_accessible(review)
    review.get_by_role("link", name="History").click()
    expect(review.get_by_text("Waits for review")).to_be_visible()
    review.go_back()
    review.get_by_role("button", name="Return with 1 comment").click()
    expect(review.get_by_text("Nothing waits for review")).to_be_visible()
    comment = Comment.objects.get()
    assert (round(comment.x), round(comment.y)) == (60, 40)

    editor = open_editor(page_for(grader), image)
    comments = editor.page.get_by_role("region", name="Reviewer’s comments")
    expect(comments).to_contain_text(REMARK)
    comments.get_by_role("button", name="Show comment 1").click()
    assert editor.view[0].round().tolist() == [60, 40]
    editor.click((60, 40), button="right")
    editor.press("Enter")
    editor.page.wait_for_url("**/queue")

    review.reload()
    review.get_by_role("button", name="Approve").click()
    expect(review.get_by_text("Nothing waits for review")).to_be_visible()
    image.refresh_from_db()
    assert (image.status, image.reference.point_count) == ("checked", 10)


def test_versions_are_compared_and_a_restore_reaches_an_open_editor(
    page_for, api, project, image, lead, grader
):
    page = page_for(lead)
    page.goto(f"/projects/{project.pk}/images/{image.pk}/history")
    expect(page.get_by_text("This image has no versions yet")).to_be_visible()
    tab = Tab(api(grader), image)
    tab.submit()
    tab.remove(1).remove(2).move(3, 64, 25).submit()
    tab.add(110, 110, Kind.ROD).edit(kinds=["cone", "rod"]).submit()
    editor = open_editor(page_for(grader), image)
    editor.expect_count(10)

    page.reload()
    expect(page.get_by_role("button", name="Version 3")).to_contain_text(
        "graded for cones and rods"
    )
    page.get_by_label("compared with").select_option("1")
    for difference in ("Added: 1", "Removed: 2", "Moved: 1", "Same: 9"):
        expect(page.get_by_role("button", name=difference)).to_be_visible()
    assert_accessible(page)
    viewer = EditorDriver(page)
    for name, place in (("Next", [20, 20]), ("Next", [40, 20]), ("Previous", [20, 20])):
        page.get_by_role("button", name=f"{name} change").click()
        assert viewer.view[0].tolist() == place

    page.get_by_role("button", name="Version 1").click()
    page.get_by_role("button", name="Restore version 1").click()
    page.get_by_role("dialog").get_by_role("button", name="Restore").click()
    expect(page.get_by_role("button", name="Version 4")).to_contain_text("Restored by lead")
    editor.expect_count(12)
    editor.expect_count(0, "rod")


def test_points_outside_the_graded_region_are_not_counted_as_checked(
    page_for, api, project, image, lead
):
    left_half = {"part": "graded", "corners": [[0, 0], [50, 0], [50, 79], [0, 79]]}
    Tab(api(lead), image).edit(outlines=[{"id": 1, "outline": left_half}]).submit()
    page = page_for(lead)
    page.goto(f"/projects/{project.pk}/images")
    expect(page.get_by_role("cell", name="6", exact=True)).to_be_visible()
    page.goto(f"/projects/{project.pk}/images/{image.pk}/history")
    expect(page.get_by_text("6 points, graded for cones; 6 more not graded")).to_be_visible()
    for layer in ("Same: 6", "Not graded: 6"):
        expect(page.get_by_role("button", name=layer)).to_be_visible()
