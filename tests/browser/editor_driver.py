"""Working the editor as a grader does, with places given in image pixels."""

import io

import numpy as np
import PIL.Image
from playwright.sync_api import expect

TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def open_editor(page, image):
    page.goto(f"/projects/{image.project_id}/images/{image.pk}")
    return EditorDriver(page)


class EditorDriver:
    """For a page that shows, or is about to show, the editor."""

    def __init__(self, page):
        self.page = page
        self.settle()

    def settle(self):
        """Waits until the image's tiles and the latest change are on the screen."""
        self.page.evaluate(TWO_FRAMES)
        expect(self.page.locator(".stage")).to_have_attribute("aria-busy", "false")

    @property
    def view(self):
        """The image position in the middle of the pane, and the zoom."""
        self.settle()
        x, y, scale = map(float, self.page.locator(".stage").get_attribute("data-view").split())
        return np.array([x, y]), scale

    def on_screen(self, xy, pane=0):
        centre, scale = self.view
        box = self.page.locator(".stage-pane").nth(pane).bounding_box()
        middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        return ((np.asarray(xy) - centre) * scale + middle).tolist()

    def point_at(self, xy, pane=0):
        self.page.mouse.move(*self.on_screen(xy, pane))

    def click(self, xy, *, button="left", hold=None, pane=0):
        self.drag([xy], button=button, hold=hold, pane=pane)

    def drag(self, path, *, button="left", hold=None, pane=0, release=True):
        """`hold` is a key that is kept down meanwhile, such as Shift."""
        first, *rest = self.on_screen(path, pane)
        mouse, keyboard = self.page.mouse, self.page.keyboard
        if hold:
            keyboard.down(hold)
        mouse.move(*first)
        mouse.down(button=button)
        for place in rest:
            mouse.move(*place, steps=2)
        if release:
            mouse.up(button=button)
        if hold:
            keyboard.up(hold)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def submit(self):
        """Enter does nothing in the first moment of an image that followed a submit."""
        expect(self.page.get_by_role("button", name="Submit and next")).to_be_enabled()
        self.press("Enter")

    def expect_count(self, count, kind="cone"):
        expect(
            self.page.get_by_role("button", name=f"{count:,} {kind}s", exact=True)
        ).to_be_visible()

    def expect_saved(self):
        self.page.evaluate(TWO_FRAMES)
        expect(self.page.get_by_role("banner").get_by_text("Saved", exact=True)).to_be_visible()

    def colours_around(self, xy, *, reach_px=0, pane=0):
        """The screen's own pixels around a place, as rows of red, green and blue."""
        x, y = np.floor(self.on_screen(xy, pane)) - reach_px
        side = 2 * reach_px + 1
        return self.colours_in({"x": x, "y": y, "width": side, "height": side})

    def colours_in(self, clip):
        png = self.page.screenshot(clip=clip)
        return np.asarray(PIL.Image.open(io.BytesIO(png)).convert("RGB"), int).reshape(-1, 3)
