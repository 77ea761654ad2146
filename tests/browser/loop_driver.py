"""Going round the loop as a lead and the graders do, through the pages alone."""

import re

from playwright.sync_api import expect

from backend.imaging.models import Image
from tests.browser.editor_driver import EditorDriver

TRAINING_MS = 300_000


def go_to(page, section):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=section).click()
    expect(page.get_by_role("heading", name=section, level=1)).to_be_visible()


def import_files(page, files, *, images, splits):
    go_to(page, "Import")
    page.get_by_label("Choose files").set_input_files(files)
    for subject, split in splits.items():
        choice = page.get_by_label(f"Split of {subject}")
        choice.select_option(split)
        expect(choice).to_have_value(split)
    page.get_by_role("button", name=re.compile(rf"^Import {images} ")).click()
    expect(page.get_by_text(f"Imported {images} new image")).to_be_visible()


def shown_image(page):
    """The image that the editor has opened, once it has."""
    page.wait_for_url(re.compile(r"/images/\d+$"))
    return Image.objects.get(pk=page.url.rsplit("/", 1)[1]), EditorDriver(page)


def submit(editor):
    address = editor.page.url
    editor.expect_saved()
    editor.submit()
    expect(editor.page).not_to_have_url(address)


def run_iteration(page, *, number, steps, architecture="AA-U-Net", start="The current model"):
    go_to(page, "Iterations")
    page.get_by_role("button", name="Start an iteration").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Architecture").select_option(label=architecture)
    dialog.get_by_text("More settings").click()
    dialog.get_by_label("Training steps").fill(str(steps))
    dialog.get_by_label("Start from").select_option(label=start)
    dialog.get_by_role("button", name="Start").click()
    expect(page.get_by_role("heading", name=f"Iteration {number}")).to_be_visible()
    expect(page.get_by_role("link", name="See its scores")).to_be_visible(timeout=TRAINING_MS)
    expect(page.get_by_role("img", name="Training loss")).to_be_visible()


def f1_link(page, model, kind=""):
    """In the dashboard's table of scores."""
    rows = page.get_by_role("region", name="Scores").get_by_role("row")
    return rows.filter(has_text=model).filter(has_text=kind).get_by_role("link").first
