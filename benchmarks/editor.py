"""The editor on a 20,000 px montage with 200,000 marks, beside an image with 300.

Both are simulated, imported by `coneloop import`, served by `coneloop serve` and worked in headless
Chromium. Run: python -m benchmarks.editor
"""

import os
import tempfile
import time
from pathlib import Path

import click
import django
import numpy as np
import tifffile
from playwright.sync_api import Page, sync_playwright

from ml.formats.columns import coneloop_csv
from ml.points import Points
from ml.simulator import simulate_cones
from tests.browser.editor_driver import EditorDriver
from tests.requirements import program
from tests.services import Service, coneloop, own_lab

MARKS = 200_000
PATCH_PX = 1000
EDITS = 20

# From the input's own time stamp to the start of the frame after the one that shows the edit.
TIME_EDITS = """() => {
  window.editMs = [];
  addEventListener("pointerup", ({ timeStamp }) => requestAnimationFrame(() =>
    requestAnimationFrame(() => editMs.push(performance.now() - timeStamp))));
}"""
# Moves the held mouse round a circle, one step in every frame, for two seconds.
PAN = """([x, y]) => new Promise((done) => {
  const start = performance.now();
  let frames = 0;
  (function step() {
    const seconds = (performance.now() - start) / 1000;
    if (seconds > 2) return done(frames / seconds);
    frames += 1;
    const [clientX, clientY] = [x + 250 * Math.sin(4 * seconds), y + 250 * Math.cos(4 * seconds)];
    const move = new PointerEvent("pointermove", { clientX, clientY, pointerId: 1 });
    document.querySelector(".stage").dispatchEvent(move);
    requestAnimationFrame(step);
  })();
})"""


def write_images(folder: Path, side_px: int) -> dict[str, Points]:
    """The montage repeats one patch, and is marked in a square at its middle."""
    small = simulate_cones(eccentricity_deg=1, size_px=170, seed=1)
    patch = simulate_cones(eccentricity_deg=1, size_px=PATCH_PX, seed=2)
    repeats = side_px // PATCH_PX
    corners = np.indices((repeats, repeats)).reshape(2, -1).T * PATCH_PX
    xy = (corners[:, None] + patch.points.xy).reshape(-1, 2)
    central = np.abs(xy - side_px / 2).max(axis=1).argsort()[:MARKS]
    marks = {"small": small.points[:300], "montage": Points.at(xy[np.sort(central)])}
    (small_pixels,), (patch_pixels,) = small.channels.values(), patch.channels.values()
    pixels = {"small": small_pixels, "montage": np.tile(patch_pixels, (repeats, repeats))}
    for name, points in marks.items():
        tifffile.imwrite(folder / f"SIM_0001_{name}.tif", pixels[name])
        (folder / f"SIM_0001_{name}.csv").write_text(coneloop_csv(points), encoding="utf-8")
    return marks


def sign_in(page: Page, url: str) -> dict[str, str]:
    """Signs the page in as a lead, and gives each image's address."""
    django.setup()
    from django.test import Client

    from backend.accounts.models import Project, Role
    from tests.factories import make_member

    project, client = Project.objects.get(), Client()
    client.force_login(make_member(project, "lead", Role.LEAD))
    session = client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": url}])
    return {
        image.name.split("_")[-1]: f"{url}/projects/{project.pk}/images/{image.pk}"
        for image in project.images.all()
    }


def zoom_to(editor: EditorDriver, scale: float) -> None:
    centre, now = editor.view
    editor.point_at(centre)
    editor.page.mouse.wheel(0, -np.log(scale / now) / 0.002)
    editor.page.wait_for_timeout(400)


def marks_in_view(editor: EditorDriver, points: Points) -> np.ndarray:
    centre, scale = editor.view
    pane = editor.page.locator(".stage").bounding_box()
    assert pane
    reach = np.array([pane["width"], pane["height"]]) / 2 / scale
    return points.xy[(np.abs(points.xy - centre) < reach).all(axis=1)]


def measure(editor: EditorDriver, label: str, points: Points, *, eraser: bool = False) -> None:
    """Deletes marks one by one, undoing each, and then pans."""
    page, in_view = editor.page, marks_in_view(editor, points)
    centre, scale = editor.view
    near = in_view[np.abs(in_view - centre).max(axis=1) * scale < 200]
    editor.press("e" if eraser else "m")
    page.evaluate("editMs.length = 0")
    save_ms, sent = [], []
    for mark in np.random.default_rng(0).permutation(near)[:EDITS]:
        with page.expect_request_finished(lambda request: request.method == "POST") as saving:
            editor.click(mark, button="right")
        save_ms.append(saving.value.timing["responseEnd"])
        sent.append(len(saving.value.post_data or ""))
        editor.press("Control+z")
        editor.expect_saved()
    edit_ms = page.evaluate("editMs")
    editor.drag([centre], button="middle", release=False)
    frames_per_s = page.evaluate(PAN, editor.on_screen(centre))
    page.mouse.up(button="middle")
    editor.press("f", "m")
    print(
        f"| {label} | {len(in_view):,} | {np.median(edit_ms):.0f} | {max(edit_ms):.0f} "
        f"| {frames_per_s:.0f} | {np.median(save_ms):.1f} | {np.median(sent):,.0f} |",
        flush=True,
    )


def open_image(page: Page, address: str) -> tuple[EditorDriver, float]:
    started = time.perf_counter()
    page.goto(address)
    page.locator(".stage[aria-busy=false]").wait_for()
    seconds = time.perf_counter() - started
    page.evaluate(TIME_EDITS)
    return EditorDriver(page), seconds


def work(page: Page, addresses: dict[str, str], marks: dict[str, Points]) -> None:
    print("| view | marks in view | edit, ms | slowest | frames/s | save, ms | bytes sent |")
    print("|---|---|---|---|---|---|---|")
    editor, small_s = open_image(page, addresses["small"])
    measure(editor, "small image", marks["small"])
    editor, montage_s = open_image(page, addresses["montage"])
    tiles = page.evaluate("performance.getEntries().filter((e) => /tiles/.test(e.name)).length")
    points = marks["montage"]
    measure(editor, "whole montage, eraser", points, eraser=True)
    zoom_to(editor, 680 / np.ptp(points.xy, axis=0).max())
    measure(editor, "all marks, eraser", points, eraser=True)
    for scale in (1, 2, 5):
        zoom_to(editor, scale)
        measure(editor, f"{100 * scale}%", points)
    editor.press("v", "v")
    zoom_to(editor, 3)
    measure(editor, "300%, Voronoi cells by area", points)
    print(f"Opening: small image {small_s:.1f} s; montage {montage_s:.1f} s, from {tiles} tiles")


@click.command(help=__doc__)
@click.option("--side", default=20_000, show_default=True, help="The montage's side in pixels.")
def main(side: int) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        files = Path(folder, "files")
        files.mkdir()
        os.environ |= own_lab(Path(folder, "data"))
        os.environ |= {
            "DJANGO_SETTINGS_MODULE": "backend.settings",
            "DJANGO_ALLOW_ASYNC_UNSAFE": "1",
        }
        marks = write_images(files, side)
        started = time.perf_counter()
        arguments = ("--points", files, "--project", "Benchmark", "--split", "train")
        coneloop("import", files, *arguments, check=True)
        print(f"Importing both: {time.perf_counter() - started:.0f} s")
        server = Service("serve")
        try:
            chromium = os.environ.get("CONELOOP_CHROMIUM") or program("chromium", "chrome")
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            work(page, sign_in(page, server.url), marks)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
