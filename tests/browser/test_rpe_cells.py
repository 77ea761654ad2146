import numpy as np
from playwright.sync_api import expect

from ml.points import Kind
from tests.backend.exchange.conftest import Desk
from tests.backend.exchange.test_rpe import BY_FOLDER, published
from tests.browser.editor_driver import open_editor
from tests.browser.fixtures import assert_accessible


def test_rpe_cells_are_marked_at_their_dark_centres_and_measured(api, lead, project, page_for):
    Desk(api(lead), project).take_in(published("2875/2875_RPE_10"), split="train", **BY_FOLDER)
    image, page = project.images.get(), page_for(lead)
    truth = image.reference.read_points().xy
    middle = truth[np.argsort(np.hypot(*(truth - 65).T))[:9:2]]

    editor = open_editor(page, image)
    editor.expect_count(len(truth), "RPE cell")
    for word in ("cones", "rods", "reflectivity"):
        expect(page.get_by_role("complementary")).not_to_contain_text(word, ignore_case=True)
    editor.press("1")
    for xy in middle:
        editor.click(xy, button="right")
        editor.click(xy + np.array([2, -2]))
    editor.expect_count(len(truth), "RPE cell")
    editor.expect_saved()
    editor.submit()
    expect(page).to_have_url(f"/projects/{project.pk}/queue")

    points = image.versions.get(number=2).read_points()
    off_px = np.linalg.norm(middle[:, None] - points.xy, axis=2).min(axis=1)
    assert {*points.kind} == {Kind.RPE}
    # The clicks were 2.8 px off, and graders' marks lie about 1.4 px from the darkest place.
    assert 0 < np.median(off_px) < 2

    page.goto(f"/projects/{project.pk}/images/{image.pk}/analysis")
    expect(page.get_by_role("columnheader", name="RPE cells")).to_be_visible(timeout=30_000)
    expect(page.get_by_role("main")).not_to_contain_text("Peak")
    page.goto(f"/projects/{project.pk}/analysis")
    expect(page.get_by_role("link", name=image.name)).to_be_visible()
    assert_accessible(page)
