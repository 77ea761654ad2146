from playwright.sync_api import expect

from tests.browser.fixtures import assert_accessible


def test_an_empty_list_says_what_to_do(page_for, project, lead):
    page = page_for(lead)
    page.goto(f"/projects/{project.pk}/jobs")
    expect(page.get_by_text("No work yet")).to_be_visible()
    assert_accessible(page)
