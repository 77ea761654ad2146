import numpy as np
import pytest
from playwright.sync_api import expect

from backend.grading.queues import queue_images
from tests.browser.editor.conftest import propose
from tests.browser.fixtures import assert_accessible
from tests.factories import make_image
from tests.services import wait_until

# From inside the page, so that a busy machine cannot make the press a late one.
PRESS_ENTER_ON_SEEING = """(text) => new MutationObserver(() => {
  if (window.pressed || !document.body.textContent.includes(text)) return;
  window.pressed = true;
  dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", code: "Enter" }));
}).observe(document.body, { childList: true, characterData: true, subtree: true })"""


def test_one_key_submits_and_opens_the_next_image_with_the_same_display(project, image, grade):
    following = make_image(project)
    count = len(propose(image))
    propose(following)
    queue_images(project=project, reasons={image.pk: "first", following.pk: "second"})
    editor = grade(image)
    editor.click(editor.cone_near((75, 75)), button="right")
    editor.page.get_by_role("radio", name="Log").click()
    editor.page.get_by_role("button", name="Zoom in").click()
    editor.page.keyboard.down("Enter")
    expect(editor.page.get_by_role("heading", name=following.name)).to_be_visible()
    expect(editor.page.get_by_role("radio", name="Log")).to_be_checked()
    editor.page.keyboard.down("Enter")  # the key is still down, and repeats
    editor.page.keyboard.up("Enter")
    expect(editor.page.get_by_text("1 in my queue")).to_be_visible()
    editor.expect_saved()
    assert image.versions.get().point_count == count - 1
    assert not following.versions.exists()

    editor.press("Shift+U")
    editor.page.get_by_role("dialog").get_by_label("Reason").press_sequentially(
        "Blurred, exceedingly"
    )
    editor.page.get_by_role("dialog").get_by_role("button", name="Skip").click()
    expect(editor.page).to_have_url(f"/projects/{project.pk}/queue")
    following.refresh_from_db()
    assert following.skip_reason == "Blurred, exceedingly"


def test_a_second_press_of_enter_does_not_submit_the_next_image_unseen(project, image, grade):
    following = make_image(project)
    propose(image)
    propose(following)
    queue_images(project=project, reasons={image.pk: "first", following.pk: "second"})
    editor = grade(image)
    editor.page.evaluate(PRESS_ENTER_ON_SEEING, f"{image.name} was submitted.")
    editor.press("Enter")
    editor.page.wait_for_function("() => window.pressed")
    expect(editor.page.get_by_role("button", name="Submit and next")).to_be_enabled()
    assert not following.versions.exists()
    editor.submit()
    expect(editor.page).to_have_url(f"/projects/{project.pk}/queue")
    assert following.versions.count() == 1


def test_no_edit_slips_past_a_submit_and_later_ones_are_said_to_need_another(image, grade):
    count = len(propose(image))
    editor, held = grade(image), []
    page = editor.page
    page.route("**/submit", lambda route: held.append(route))
    editor.submit()
    expect(page.get_by_role("button", name="Submitting")).to_be_visible()
    editor.click(editor.cone_near((75, 75)), button="right")
    editor.press("Delete")
    wait_until(lambda: page.title() and held).pop().continue_()
    expect(page).to_have_url(f"/projects/{image.project_id}/queue")

    page.go_back()
    editor.expect_count(count)
    expect(page.get_by_text("Checked", exact=True)).to_be_visible()
    warning = page.get_by_text("Later edits not submitted")
    expect(warning).to_be_hidden()
    editor.click(editor.cone_near((75, 75)), button="right")
    editor.expect_saved()
    page.reload()
    expect(warning).to_be_visible()


def test_dragging_pans_and_the_wheel_zooms_about_the_pointer(image, grade):
    count = len(propose(image, without=[(75, 75)]))
    editor = grade(image)
    centre, scale = editor.view
    bare = editor.cone_near((75, 75))
    editor.drag([bare, bare + np.array([20, 10])])
    assert editor.view[0] == pytest.approx(centre - (20, 10), abs=0.3)
    before = editor.on_screen(bare)
    editor.page.mouse.wheel(0, -400)
    expect(editor.page.get_by_role("img", name="Minimap")).to_be_visible()
    editor.page.wait_for_function(
        f"() => document.querySelector('.stage').dataset.view.split(' ')[2] > {2 * scale}"
    )
    assert np.allclose(editor.on_screen(bare), before, atol=3)
    editor.press("f")
    assert editor.view[1] == scale
    editor.expect_count(count)


def test_the_page_and_its_list_of_keys_fit_a_laptop_and_pass_axe(image, grade):
    propose(image)
    editor = grade(image)
    assert editor.view[1] * image.height > 690
    assert_accessible(editor.page)
    editor.press("?")
    keys = editor.page.get_by_role("dialog", name="Keys and mouse")
    expect(keys).to_contain_text("Hold to hide the marks")
    assert keys.evaluate("dialog => dialog.scrollHeight <= dialog.clientHeight")
    assert_accessible(editor.page)
    editor.press("e", "Escape")
    expect(keys).to_be_hidden()
    expect(editor.page.get_by_role("button", name="Eraser")).to_have_attribute(
        "aria-pressed", "false"
    )


def test_a_viewer_can_look_but_not_change(image, grade, viewer):
    count = len(propose(image, without=[(75, 75)]))
    editor = grade(image, viewer)
    expect(editor.page.get_by_text("Read only")).to_be_visible()
    expect(editor.page.get_by_role("button", name="Submit and next")).to_be_hidden()
    editor.click(editor.cone_near((30, 30)), button="right")
    editor.click(editor.cone_near((60, 30)), button="right")
    editor.click(editor.cone_near((75, 75)))
    editor.press("Enter", "+")
    assert editor.view[1] > 6
    editor.expect_count(count)
    assert not image.versions.exists()


def test_a_missing_image_says_so(project, page_for, grader):
    page = page_for(grader)
    page.goto(f"/projects/{project.pk}/images/999")
    expect(page.get_by_role("alert")).to_contain_text("no such image")
    assert_accessible(page)
