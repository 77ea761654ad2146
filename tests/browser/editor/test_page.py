import numpy as np
import pytest
from playwright.sync_api import expect

from backend.grading.queues import queue_images
from tests.browser.editor.conftest import propose
from tests.browser.fixtures import assert_accessible
from tests.factories import make_image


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
    editor.expect_saved()
    assert image.versions.get().point_count == count - 1
    assert not following.versions.exists()

    editor.press("Shift+U")
    editor.page.get_by_role("dialog").get_by_role("textbox").press_sequentially(
        "Blurred, exceedingly"
    )
    editor.page.get_by_role("dialog").get_by_role("button", name="Skip").click()
    expect(editor.page).to_have_url(f"/projects/{project.pk}/queue")
    following.refresh_from_db()
    assert following.skip_reason == "Blurred, exceedingly"


def test_dragging_pans_and_the_wheel_zooms_about_the_pointer(image, grade):
    count = len(propose(image, without=[(75, 75)]))
    editor = grade(image)
    centre, scale = editor.view
    bare = editor.cone_near((75, 75))
    editor.drag([bare, bare + (20, 10)])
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
