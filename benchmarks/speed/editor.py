"""The editor on a montage, beside an image with 300 marks, in headless Chromium."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from playwright.sync_api import Page, Request, expect

from benchmarks.speed.inputs import Size
from benchmarks.speed.lab import Figure, Lab
from ml.formats.columns import coneloop_csv
from ml.points import Points
from ml.simulator import simulate_cones
from tests.browser.editor_driver import EditorDriver

PATCH_PX = 1000
EDITS, STROKES = 20, 3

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


def write_images(folder: Path, size: Size) -> dict[str, Points]:
    """The montage repeats one patch, and is marked in a square at its middle."""
    small = simulate_cones(eccentricity_deg=1, size_px=170, seed=1)
    patch = simulate_cones(eccentricity_deg=1, size_px=PATCH_PX, seed=2)
    repeats = size.side_px // PATCH_PX
    corners = np.indices((repeats, repeats)).reshape(2, -1).T * PATCH_PX
    xy = (corners[:, None] + patch.points.xy).reshape(-1, 2)
    central = np.abs(xy - size.side_px / 2).max(axis=1).argsort()[: size.cones]
    marks = {"small": small.points[:300], "montage": Points.at(xy[np.sort(central)])}
    (small_pixels,), (patch_pixels,) = small.channels.values(), patch.channels.values()
    pixels = {"small": small_pixels, "montage": np.tile(patch_pixels, (repeats, repeats))}
    for name, points in marks.items():
        tifffile.imwrite(folder / f"SIM_0001_{name}.tif", pixels[name])
        (folder / f"SIM_0001_{name}.csv").write_text(coneloop_csv(points), encoding="utf-8")
    return marks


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


def measure(
    editor: EditorDriver, label: str, points: Points, *, eraser: bool = False
) -> Iterator[Figure]:
    """Deletes marks one by one, undoing each, and then pans."""
    page, in_view = editor.page, marks_in_view(editor, points)
    centre, scale = editor.view
    near = in_view[np.abs(in_view - centre).max(axis=1) * scale < 200]
    editor.press("e" if eraser else "m")
    page.evaluate("editMs.length = 0")
    save_ms = []
    for mark in np.random.default_rng(0).permutation(near)[:EDITS]:
        with page.expect_request_finished(lambda request: request.method == "POST") as saving:
            editor.click(mark, button="right")
        save_ms.append(saving.value.timing["responseEnd"])
        editor.press("Control+z")
        editor.expect_saved()
    edit_ms = page.evaluate("editMs")
    editor.drag([centre], button="middle", release=False)
    frames_per_s = page.evaluate(PAN, editor.on_screen(centre))
    page.mouse.up(button="middle")
    editor.press("f", "m")
    label = f"{label}, {len(in_view):,} marks in view"
    yield label, "edit, ms", float(np.median(edit_ms))
    yield label, "save, ms", float(np.median(save_ms))
    yield label, "frame of a pan, ms", 1000 / frames_per_s


def erase(editor: EditorDriver, label: str, points: Points, strokes: int) -> Iterator[Figure]:
    """Long strokes to and fro across all that is in view, each undone."""
    low, high = np.quantile(marks_in_view(editor, points), [0.1, 0.9], axis=0)
    path = [((low, high)[n % 2][0], y) for n, y in enumerate(np.linspace(low[1], high[1], 6))]
    editor.press("e")
    editor.page.evaluate("editMs.length = 0")
    sent: list[Request] = []
    saved_s = []

    def note(request: Request) -> None:
        sent.append(request)

    editor.page.on("request", note)
    for _ in range(strokes):
        editor.drag(path)
        editor.expect_saved()
        started = time.perf_counter()
        editor.press("Control+z")
        editor.expect_saved()
        saved_s.append(time.perf_counter() - started)
    editor.page.remove_listener("request", note)
    editor.press("m")
    edits = [edit for one in sent if one.post_data_json for edit in one.post_data_json["edits"]]
    changes = [change for edit in edits for change in edit["changes"]["points"]]
    yield label, "marks", sum(not one["after"] for one in changes) / strokes
    yield label, "saving its undoing, s", float(np.median(saved_s))
    yield label, "edit, ms", float(np.median(editor.page.evaluate("editMs")))


def open_image(page: Page, address: str) -> tuple[EditorDriver, float]:
    started = time.perf_counter()
    page.goto(address)
    page.locator(".stage[aria-busy=false]").wait_for()
    seconds = time.perf_counter() - started
    page.evaluate(TIME_EDITS)
    return EditorDriver(page), seconds


def work(page: Page, ids: dict[str, int], marks: dict[str, Points]) -> Iterator[Figure]:
    editor, _ = open_image(page, f"/projects/1/images/{ids['small']}")
    yield from measure(editor, "Small image", marks["small"])
    editor, seconds = open_image(page, f"/projects/1/images/{ids['montage']}")
    yield "Opening the montage", "s", seconds
    points = marks["montage"]
    yield from measure(editor, "Whole montage, eraser", points, eraser=True)
    zoom_to(editor, all_marks := 680 / np.ptp(points.xy, axis=0).max())
    yield from measure(editor, "All marks, eraser", points, eraser=True)
    yield from erase(editor, "A stroke over the whole montage", points, 1)
    zoom_to(editor, all_marks)
    yield from erase(editor, "A long eraser stroke", points, STROKES)
    for scale in (1, 2, 5):
        zoom_to(editor, scale)
        yield from measure(editor, f"{100 * scale}%", points)
    editor.press("v", "v")
    zoom_to(editor, 3)
    yield from measure(editor, "300%, Voronoi cells by area", points)


def editing(lab: Lab, size: Size) -> Iterator[Figure]:
    (files := lab.folder / "files").mkdir()
    marks = write_images(files, size)
    used = lab.command("import", files, "--project", "Editor", "--split", "train")
    yield f"Importing {size.side_px:,} px a side", "CPU s", used.cpu_s
    ids = dict(zip(marks, lab.ask("SELECT id FROM imaging_image ORDER BY width"), strict=True))
    with lab.serving(), lab.browsing() as page:
        lab.finish_jobs()
        expect.set_options(timeout=600_000)  # A stroke can erase most of the marks.
        yield from work(page, ids, marks)
