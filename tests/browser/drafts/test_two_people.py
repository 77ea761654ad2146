import pytest
from playwright.sync_api import expect

from tests.browser.editor_driver import open_editor
from tests.browser.fixtures import assert_accessible
from tests.services import wait_until


@pytest.fixture
def editors(page_for, grader, grader2, image):
    return [open_editor(page_for(user), image) for user in (grader, grader2)]


def test_edits_merge_and_undo_takes_back_only_ones_own(editors, image, saved):
    one, two = editors
    one.click((110, 110), hold="Alt")
    two.expect_count(13)
    two.click((120, 30), hold="Alt")
    one.expect_count(14)

    one.press("Control+z")
    two.expect_count(13)
    assert (120, 30) in saved()
    one.press("Enter")
    version = wait_until(image.versions.first)
    assert {author.username for author in version.authors.all()} == {"grader1", "grader2"}
    assert (version.added, version.seconds_spent > 0) == (1, True)


def test_a_clash_on_one_point_is_shown_to_both_and_either_settles_it(editors, saved):
    one, two = editors
    two.page.context.set_offline(True)
    one.drag([(40, 20), (45, 28)])
    one.expect_saved()
    two.click((40, 20), button="right")
    two.page.context.set_offline(False)

    clashes = [editor.page.get_by_role("region", name="Clashes") for editor in editors]
    for shown in clashes:
        expect(shown).to_contain_text("Keep grader2’s deletion")
    two.press("Enter")
    expect(two.page.get_by_text("Settle the clash, then submit")).to_be_visible()
    assert_accessible(two.page)

    clashes[0].get_by_role("button", name="Keep grader1’s cone").click()
    expect(clashes[1]).to_be_hidden()
    two.expect_count(12)
    assert (45, 28) in saved()
