"""An open editor is told what others have done to its image, and offers unsubmitted work back."""

import csv

import pytest
from playwright.sync_api import expect

from backend.jobs.models import ACTIVE
from tests.backend.seats import ids
from tests.browser.editor_driver import EditorDriver, open_editor
from tests.browser.fixtures import assert_accessible
from tests.services import wait_until

POLL = "**/edits?*"


@pytest.fixture
def editor(page_for, grader, image):
    return open_editor(page_for(grader), image)


def press(editor, name):
    editor.page.get_by_role("button", name=name).click()


def expect_told(editor, *sentences):
    for sentence in sentences:
        expect(editor.page.get_by_text(sentence)).to_be_visible()


def correct(editor):
    """Adds a cone at (110, 110), and deletes the one at (20, 20)."""
    editor.click((110, 110), hold="Alt")
    editor.click((20, 20), button="right")
    editor.expect_saved()


def downloaded_marks(editor):
    with editor.page.expect_download() as download:
        press(editor, "Download my marks")
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    return {(round(float(row["x"])), round(float(row["y"]))) for row in rows}


def test_a_colleague_submits_and_the_return_reaches_the_open_editor(
    editor, seat, image, lead, grader, grader2
):
    seat(lead).set(review_required=True)
    editor.press("Shift+P")
    correct(editor)
    version = seat(grader2).submit(image)
    expect_told(editor, "grader2 submitted version 1. It has your work until then")
    expect(editor.page.get_by_role("banner")).to_contain_text("In review")
    assert_accessible(editor.page)
    press(editor, "Go on with these marks")

    comment = {"text": "Look at the left edge", "x": 20, "y": 40}
    seat(lead).post(f"images/{image.pk}/versions/{version['id']}/return", comments=[comment])
    expect_told(editor, comment["text"])
    assert seat(grader).queue() == [image.pk]
    editor.press("Shift+P")
    expect(editor.page.get_by_text(comment["text"])).to_be_hidden()
    editor.page.reload()
    expect_told(editor, comment["text"])


def test_a_restore_stops_the_editor_until_the_grader_has_chosen(
    page_for, seat, image, lead, grader, saved
):
    tab = seat(grader).open(image)
    restore = f"images/{image.pk}/versions/{tab.submit()['id']}/restore"
    tab.remove(12).submit()
    editor = open_editor(page_for(grader), image)
    correct(editor)
    editor.page.route(POLL, lambda route: route.abort())
    seat(lead).post(restore, key="first")
    editor.page.unroute(POLL)
    editor.press("Enter")  # The grader has yet to see the new marks.
    expect_told(editor, "have been replaced", "Restored by lead", "2 unsubmitted changes")
    editor.click((40, 40), button="right")
    editor.press("Enter")
    assert_accessible(editor.page)

    press(editor, "Put my work back")
    expect(editor.page.get_by_role("alert")).to_be_hidden()
    assert ({(110, 110), (80, 60), (40, 40)} <= set(saved()), len(saved())) == (True, 12)
    assert image.versions.last().origin == "restored"
    editor.press("Control+z")
    editor.expect_saved()
    assert ((20, 20) in saved(), (110, 110) in saved()) == (True, False)

    editor.click((40, 40), button="right")
    editor.expect_saved()
    editor.page.goto("/")
    seat(lead).post(restore, key="second")
    editor.page.go_back()
    expect_told(editor, "Some of your work was set aside", "1 unsubmitted change ")
    press(editor, "Leave it out")
    expect(editor.page.get_by_role("alert")).to_be_hidden()
    editor.expect_count(12)


def test_a_blind_grading_is_withdrawn_resumed_submitted_and_settled(
    page_for, seat, image, lead, grader, grader2
):
    seat(grader).submit(image)
    seat(lead).assign([image], [grader2], blind=True)
    second = open_editor(page_for(grader2), image)
    correct(second)
    seat(lead).post("images/unassign", image_ids=ids([image]), blind=True)
    expect_told(second, "Your blind grading has been withdrawn")
    marks = downloaded_marks(second)
    assert ((110, 110) in marks, (20, 20) in marks, len(marks)) == (True, False, 12)

    assert seat(lead).assign([image], [grader2], blind=True) == 1
    expect(second.page.get_by_text("Blind grading", exact=True)).to_be_visible()
    second.submit()
    expect_told(second, "Your queue is empty")
    second.page.go_back()
    expect_told(second, "these are the first grader's marks", "Read only")
    expect(second.page.get_by_role("button", name="Submit and next")).to_be_hidden()

    first = open_editor(page_for(grader), image)
    first.click((80, 60), button="right")
    first.expect_saved()
    settlement = f"images/{image.pk}/settlement"
    first_id = image.versions.get(number=1).pk
    seat(lead).post(settlement, first_version_id=first_id, sides=["second", "second"])
    expect_told(first, "Settled by lead", "1 unsubmitted change ")
    press(first, "Put my work back")
    first.expect_count(11)


def test_an_image_is_deleted_brought_back_and_erased(editor, seat, image, lead):
    page, chosen = editor.page, ids([image])
    correct(editor)
    seat(lead).post("images/delete", image_ids=chosen, confirm_count=1)
    expect_told(editor, "A lead has deleted this image")
    assert (110, 110) in downloaded_marks(editor)
    assert_accessible(page)

    seat(lead).post("deleted-images/restore", image_ids=chosen)
    EditorDriver(page).click((40, 40), button="right")
    editor.expect_count(11)
    editor.expect_saved()

    subject = image.batch.subject
    wait_until(lambda: not image.project.jobs.filter(state__in=ACTIVE).exists())
    seat(lead).post(f"subjects/{subject.pk}/erase", confirm_code=subject.code)
    expect_told(editor, "This image has been erased")
    expect(page.locator("canvas, button")).to_have_count(0)
    assert image.name not in page.content()


def test_a_grader_is_masked_then_made_a_viewer_then_removed(
    editor, seat, project, image, lead, grader
):
    page, member = editor.page, f"members/{grader.pk}"
    correct(editor)
    seat(lead).set(masked_grading=True)
    expect(page.get_by_role("heading", name=image.masked_name)).to_be_visible()
    assert image.name not in page.content()
    EditorDriver(page).expect_count(12)

    seat(lead).send("put", member, {"role": "viewer"})
    expect_told(editor, "A lead has made you a viewer")
    assert (110, 110) in downloaded_marks(editor)
    press(editor, "Open it again")
    expect_told(editor, "Read only")

    seat(lead).send("delete", member)
    expect_told(editor, "you are not one of its members")
    expect(page.locator("canvas")).to_have_count(0)
    page.get_by_role("link", name="your projects").click()
    expect(page.get_by_role("heading", name="Projects", exact=True)).to_be_visible()
    assert project.name not in page.content()
