from playwright.sync_api import expect

from backend.imaging.windows import cut_windows
from ml.windows import Cut


def test_a_window_opens_dimmed_around_and_its_region_cannot_be_changed(image, grade):
    (window,) = cut_windows([(image, Cut(45, 45, 60))])
    editor = grade(window)
    expect(editor.page.get_by_text("Check the marks in the window")).to_be_visible()
    inside, around = (editor.colours_around((x, 70), reach_px=50).mean() for x in (70, 20))
    assert around < 0.7 * inside

    editor.press("g")
    expect(editor.page.get_by_text("The window is the graded region")).to_be_visible()
    editor.press("u")
    editor.click((70, 70), button="right")
    editor.drag([(50, 50), (60, 60)], hold="Shift")
    region = editor.saved().region
    assert len(region.graded) == len(region.ungradable) == 1
    assert region.geometry(window.shape).bounds == (39.5, 39.5, 99.5, 99.5)
