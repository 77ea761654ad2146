"""Run by test_extending.py, on a copy of `ml` that has the kind MACROPHAGE and the format Dots."""

import json

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from backend.accounts.projects import create_project
from backend.cli import metrics, score
from ml.formats.columns import coneloop_csv
from ml.formats.registry import EXPORT_FORMATS
from ml.points import Kind, Points
from tests.backend.exchange.conftest import Desk
from tests.browser.editor_driver import open_editor
from tests.lab_files import image, lattice, write

CELLS = lattice(150, 150)
POINTS = Points.joined(
    [Points.at(CELLS), Points.at(CELLS[::2] + 2, kind=Kind.ROD), Points.at(CELLS[::3] + 1, kind=3)]
)
COUNTS = [len(POINTS.of_kind(kind)) for kind in Kind]
FILES = {"JC_0002_2deg N.tif": image(shape=(150, 150)), "JC_0002_2deg N.csv": coneloop_csv(POINTS)}


@pytest.mark.parametrize("name", EXPORT_FORMATS)
def test_every_format_exports_and_imports_it(api, lead, project, name):
    assert "dots" in EXPORT_FORMATS
    desk, other = Desk(api(lead), project), Desk(api(lead), create_project(name="B", lead=lead))
    desk.take_in(FILES)
    desk.export(format=name)
    other.take_in({"export.zip": desk.zip})
    points = other.project.images.get().reference.read_points()
    assert [len(points.of_kind(kind)) for kind in Kind] == COUNTS


def test_the_commands_measure_and_score_it(tmp_path):
    write(tmp_path, FILES)
    picture, points = (str(tmp_path / name) for name in FILES)

    def run(command, *options):
        done = CliRunner().invoke(command, [picture, "--points", points, "--json", *options])
        return json.loads(done.stdout)

    assert run(metrics.command)["macrophages"]["cells"] == COUNTS[3]
    scored = run(score.command, "--found", points)["macrophages"]
    within_border = ((CELLS[::3] + 1 > 6.5) & (CELLS[::3] + 1 < 142.5)).all(axis=1)
    assert (scored["f1"], scored["true_positives"]) == (1, within_border.sum())


def test_the_pages_show_mark_and_measure_it(api, lead, project, page_for):
    Desk(api(lead), project).take_in(FILES, um_per_px=0.5)
    stored, page = project.images.get(), page_for(lead)
    editor = open_editor(page, stored)
    editor.expect_count(COUNTS[3], "immune cell")
    editor.press("4")
    editor.click(CELLS[40] + 3, hold="Alt")
    editor.expect_count(COUNTS[3] + 1, "immune cell")
    editor.expect_count(COUNTS[0])
    expect(page.get_by_text("outside the graded region")).to_be_hidden()
    editor.expect_saved()
    editor.submit()
    expect(page).to_have_url(f"/projects/{project.pk}/queue")

    page.goto(f"/projects/{project.pk}/images/{stored.pk}/history")
    expect(page.get_by_role("button", name=f"Same immune cells: {COUNTS[3]}")).to_be_visible()
    page.goto(f"/projects/{project.pk}/analysis?kind=macrophage")
    expect(page.locator("option:checked", has_text="Immune cells")).to_be_attached()
    page.goto(f"/projects/{project.pk}/export")
    expect(page.get_by_role("radio", name="Dots")).to_be_visible()
