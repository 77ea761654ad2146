"""A lead decides only on what they have seen, and can take an approval back."""

import pytest
from playwright.sync_api import expect

from backend.annotations.models import Review, Version
from tests.backend.seats import plain_image, plain_images
from tests.browser.editor_driver import EditorDriver
from tests.browser.fixtures import assert_accessible

# Clicks Approve, and whichever Approve is there at once and half a second after the next image
# shows. The page's own timers keep these in order with its guard, however slow the machine is.
APPROVE_TWICE = """async () => {
    const button = () => [...document.querySelectorAll("button")].find(
        (each) => each.textContent === "Approve");
    const first = button();
    first.click();
    await new Promise((shown) => new MutationObserver(() => {
        if (!first.isConnected && document.querySelector(".review-summary")) shown();
    }).observe(document.body, { childList: true, subtree: true }));
    button().click();
    await new Promise((later) => setTimeout(later, 500));
    button().click();
}"""


@pytest.fixture
def review(page_for, seat, project, lead):
    seat(lead).set(review_required=True)

    def open_review():
        page = page_for(lead)
        page.goto(f"/projects/{project.pk}/review")
        return page

    return open_review


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_all_submits_are_shown_and_a_mend_comes_back_with_its_comments(
    review, seat, project, grader, grader2
):
    image = plain_image(project)
    seat(grader).open(image).remove(1).remove(2).remove(3).submit()
    seat(grader2).open(image).add(50, 50).submit()
    page = review()
    news = page.get_by_role("region", name="What is new")
    for words in ("4 corrections since the start", "grader1: 3 corr", "grader2: 1 corr"):
        expect(news).to_contain_text(words)
    expect(page.get_by_role("button", name="Removed: 3")).to_be_visible()

    EditorDriver(page).click((20, 20))
    page.keyboard.type("This is a cone")
    press(page, "Add another comment")
    page.get_by_label("Comment 2").fill("And look at the edg")
    page.reload()
    expect(page.get_by_label("Comment 2")).to_have_value("And look at the edg")
    expect(page.get_by_text("It goes back to grader1.")).to_be_visible()
    press(page, "Return with 2 comments")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    assert seat(grader).queue() == [image.pk]

    seat(grader).open(image).add(20, 20).submit()
    page.reload()
    expect(news).to_contain_text("Back after a return")
    expect(news).to_contain_text("1 correction since version 2")
    asked = page.get_by_role("region", name="Reviewer’s comments")
    expect(asked).to_contain_text("This is a cone")
    expect(page.get_by_role("textbox")).to_have_value("")
    assert_accessible(page)
    page.get_by_label("Include what was returned").check()
    expect(news).to_contain_text("5 corrections since the start")


def test_a_second_click_approves_nothing_and_an_approval_is_undone(review, seat, project, grader):
    def reviews():
        return list(Version.objects.order_by("pk").values_list("review", flat=True))

    first, second = plain_images(project, 2)
    for image in (first, second):
        seat(grader).submit(image)
    page = review()
    approve = page.get_by_role("button", name="Approve")
    expect(approve).to_be_enabled()
    page.evaluate(APPROVE_TWICE)
    expect(approve).to_be_enabled()
    assert reviews() == [Review.APPROVED, Review.WAITING]

    expect(page.get_by_text(f"{first.name} was approved.")).to_be_visible()
    press(page, "Undo")
    expect(page.get_by_role("application", name=f"Version 1 of {first.name}")).to_be_visible()
    assert reviews() == [Review.WAITING, Review.WAITING]

    page.get_by_role("link", name="Correct it myself").click()
    editor = EditorDriver(page)
    editor.expect_count(12)
    editor.click((60, 40), button="right")
    editor.submit()
    expect(page.get_by_role("application", name=f"Version 1 of {second.name}")).to_be_visible()
    assert reviews() == [Review.SUPERSEDED, Review.WAITING, Review.APPROVED]

    page.goto(f"/projects/{project.pk}/images/{first.pk}/history")
    press(page, "Undo the approval")
    expect(page.get_by_role("button", name="Version 2")).to_contain_text("Waits for review")

    # A page that has not shown the newest version restores nothing over it.
    page.get_by_role("button", name="Version 1").click()
    page.get_by_role("button", name="Restore version 1").click()
    seat(grader).open(first).remove(1).submit()
    press(page.get_by_role("dialog"), "Restore")
    expect(page.get_by_role("dialog")).to_contain_text("The image has a newer version now")
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Version 3")).to_be_visible()
