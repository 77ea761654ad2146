"""Each way of losing work ends with the three edits of `correct` on the server, once each."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from backend.annotations.drafts import draft_of
from backend.annotations.models import Edit
from tests.backend.annotations.tabs import LATTICE, propose
from tests.browser.editor_driver import EditorDriver, open_editor
from tests.browser.fixtures import assert_accessible
from tests.services import wait_until

CORRECTED = sorted([*map(tuple, LATTICE[2:]), (45, 28), (110, 110)])
EDITS = "**/edits*"
STORE_AS_0_1_0 = """(edit) => new Promise((done) => {
  const opening = indexedDB.open("coneloop-outbox");
  opening.onupgradeneeded = () => opening.result.createObjectStore("edits").put(edit, edit.key);
  opening.onsuccess = () => done();
})"""


def correct(editor):
    editor.click((110, 110), hold="Alt")
    editor.drag([(40, 20), (45, 28)])
    editor.click((20, 20), button="right")


def expect_status(page, text):
    expect(page.get_by_role("status", name="Save status")).to_have_text(text)


@pytest.fixture
def editor(page_for, grader, image):
    return open_editor(page_for(grader), image)


@pytest.fixture
def saved_once(saved):
    return lambda: saved() == CORRECTED and Edit.objects.count() == 3


def test_the_status_says_saving_until_the_server_has_answered(editor, saved_once):
    held = []
    editor.page.route(EDITS, lambda route: held.append(route))
    correct(editor)
    expect_status(editor.page, "Saving")
    assert not Edit.objects.exists()

    editor.page.unroute(EDITS)
    expect_status(editor.page, "Saved")
    assert saved_once()


def test_closing_the_tab_at_once_leaves_the_edits_for_any_later_page(editor, project, saved_once):
    page = editor.page
    page.route(EDITS, lambda route: route.abort())
    correct(editor)
    page.close()
    assert not Edit.objects.exists()

    page.context.new_page().goto(f"/projects/{project.pk}/queue")
    wait_until(saved_once)


def test_edits_that_release_0_1_0_left_in_the_browser_arrive(page_for, grader, image, saved):
    draft = draft_of(image=image, grader=None)
    before = {"x": 20, "y": 20, "kind": 0, "source": 1, "score": 0.5}
    edit = {
        "key": "left-by-0.1.0",
        "author": grader.pk,
        "base_revision": draft.revision,
        "seconds": 2.5,
        "changes": {"points": [{"id": 1, "before": before, "after": None}], "ticks": []},
        "draft": {"project_id": image.project_id, "image_id": image.pk, "draft_id": str(draft.pk)},
        "order": 1_790_000_000_000,
    }
    page = page_for(grader)
    page.goto("/logo.svg")
    page.evaluate(STORE_AS_0_1_0, edit)
    open_editor(page, image).expect_count(11)
    assert (20, 20) not in saved()


def test_a_reload_in_mid_drag_keeps_what_was_done_and_the_dragged_point(editor, saved_once):
    page = editor.page
    page.route(EDITS, lambda route: route.abort())
    correct(editor)
    editor.drag([(80, 60), (100, 80)], release=False)
    page.reload()
    page.mouse.up()
    expect(page.get_by_text("cannot be reached").first).to_be_visible()
    page.unroute(EDITS)

    EditorDriver(page).expect_count(12)
    expect_status(page, "Saved")
    assert saved_once()


def test_work_goes_on_while_the_network_is_down(editor, saved_once):
    page = editor.page
    page.context.set_offline(True)
    correct(editor)
    expect_status(page, "Offline")
    expect(page.get_by_text("This browser keeps your 3 edits")).to_be_visible()
    page.set_viewport_size({"width": 1280, "height": 800})
    editor.press("Enter")
    expect(page.get_by_text("submit again later")).to_be_visible()
    above, below = (page.get_by_text(one).bounding_box() for one in ("3 edits", "submit again"))
    assert above["y"] + above["height"] <= below["y"]
    assert_accessible(page)

    page.context.set_offline(False)
    expect_status(page, "Saved")
    assert saved_once()


def test_a_request_that_is_retried_after_its_answer_was_lost_doubles_nothing(editor, saved_once):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    editor.page.route(EDITS, lose_the_answer)
    correct(editor)
    wait_until(lambda: editor.page.title() and saved_once())
    expect_status(editor.page, "Offline")

    editor.page.unroute_all(behavior="wait")
    expect_status(editor.page, "Saved")
    editor.expect_count(12)
    assert saved_once()


def test_after_the_login_expires_signing_in_saves_the_edits(page_for, grader, image, saved_once):
    grader.set_password("a mosaic of cones")
    grader.save()
    editor = open_editor(page_for(grader), image)
    page = editor.page
    page.context.set_offline(True)
    correct(editor)
    Session.objects.all().delete()
    page.context.set_offline(False)

    page.get_by_role("dialog").get_by_label("Password").fill("a mosaic of cones")
    assert not Edit.objects.exists()
    page.keyboard.press("Enter")
    expect_status(page, "Saved")
    assert saved_once()


def test_edits_made_while_the_server_restarts_are_saved(editor, server, saved_once):
    editor.click((110, 110), hold="Alt")
    expect_status(editor.page, "Saved")
    server.kill()
    editor.drag([(40, 20), (45, 28)])
    editor.click((20, 20), button="right")
    expect_status(editor.page, "Offline")

    server.start()
    expect_status(editor.page, "Saved")
    assert saved_once()


def test_two_tabs_share_the_outbox_and_send_each_edit_once(editor, image, saved_once):
    context = editor.page.context
    other = open_editor(context.new_page(), image)
    context.set_offline(True)
    other.click((110, 110), hold="Alt")
    editor.page.bring_to_front()
    editor.drag([(40, 20), (45, 28)])
    editor.click((20, 20), button="right")
    editor.expect_count(11)
    other.expect_count(13)

    context.set_offline(False)
    for tab in (editor, other):
        tab.expect_count(12)
        expect_status(tab.page, "Saved")
    assert saved_once()


def test_new_proposals_leave_saved_edits_alone(editor, image, saved_once):
    correct(editor)
    editor.expect_saved()
    propose(image, LATTICE[:3], origin="model")
    editor.page.reload()
    editor.expect_count(12)
    assert saved_once()


def test_edits_to_a_deleted_image_are_reported_and_saved_once_it_is_back(editor, image, saved_once):
    page = editor.page
    page.context.set_offline(True)
    correct(editor)
    image.deleted_at = image.created_at
    image.save(update_fields=["deleted_at"])
    page.context.set_offline(False)
    expect(page.get_by_text("deleted the image. This browser keeps your 3 edits")).to_be_visible()
    page.get_by_role("link", name="Back to my queue").click()
    banner = page.get_by_role("complementary", name="Unsent edits")
    expect(banner).to_contain_text("3 unsent edits")

    image.deleted_at = None
    image.save(update_fields=["deleted_at"])
    expect(banner).to_be_hidden()
    assert saved_once()
