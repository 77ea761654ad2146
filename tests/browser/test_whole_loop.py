"""The product's main job, on real images, with a real server and real workers."""

import csv
import re
import zipfile

import numpy as np
from playwright.sync_api import expect
from safetensors.numpy import load_file

from backend.grading.queues import open_assignments
from ml.names import parse_name
from tests.browser.fixtures import assert_accessible
from tests.browser.loop_driver import (
    f1_link,
    go_to,
    import_files,
    run_iteration,
    shown_image,
    submit,
)
from tests.requirements import real_data


def some_of(folder, per_subject):
    """A few images of the folder's first two subjects, from different retinal locations."""
    files = sorted(real_data("cunefare", "Confocal", folder).iterdir())
    return files[:40:8][:per_subject] + files[40:80:8][:per_subject]


def work_through_queue(page, project, grader):
    """In each image, one proposed cone is taken away and marked again by hand."""
    waiting = open_assignments(project=project).filter(grader=grader).count()
    assert waiting
    page.goto(f"/projects/{project.pk}/queue")
    page.get_by_role("button", name="Start grading").click()
    for _ in range(waiting):
        image, editor = shown_image(page)
        proposed = image.proposals.latest("pk").read_points().xy
        editor.expect_count(len(proposed))
        middle = proposed[np.linalg.norm(proposed - 75, axis=1).argmin()]
        editor.click(middle, button="right")
        editor.expect_count(len(proposed) - 1)
        editor.click(middle + 0.5, hold="Alt")
        editor.expect_count(len(proposed))
        submit(editor)
    assert not open_assignments(project=project).filter(grader=grader).exists()


def test_from_import_through_two_iterations_to_export(page_for, project, lead, grader, grader2):
    training, test = some_of("Training Images", 5), some_of("Validation Images", 2)
    splits = {parse_name(file.name).subject: "train" for file in training}
    splits |= {parse_name(file.name).subject: "test" for file in test}
    scales = real_data("cunefare", "Confocal", "scale_info_Confocal.csv")
    page = page_for(lead)
    page.goto(f"/projects/{project.pk}")
    expect(page.get_by_text("Start with your images")).to_be_visible()
    assert_accessible(page)

    files = [*training, *test, *some_of("Validation Manual Coord", 2), scales]
    import_files(page, files, images=14, splits=splits)
    go_to(page, "Dashboard")
    expect(page.get_by_text("the graders correct the 3 images in their queues")).to_be_visible()

    graders = [(page_for(user), user) for user in (grader, grader2)]
    # An untrained network scores about 0.7, so only learning gets the second past the mark below.
    for number, start in ((1, "The current model"), (2, "Scratch")):
        for their_page, user in graders:
            work_through_queue(their_page, project, user)
        run_iteration(page, number=number, steps=40, start=start)
        chosen = page.get_by_role("region", name="Chosen for grading")
        expect(chosen.get_by_role("link")).to_have_count(3)  # 15% of 14, rounded up
    assert_accessible(page)
    first, second = project.iterations.order_by("number")
    assert (first.labelled_images, second.labelled_images, second.parent) == (3, 6, None)
    before, after = (load_file(model.file.path) for model in (first.parent, first.model))
    # Running statistics and the area networks change even where the U-Net learns nothing.
    kernels = [name for name in before if name.startswith("unet.") and before[name].ndim == 4]
    assert any(not np.array_equal(before[name], after[name]) for name in kernels)

    page.get_by_role("link", name="See its scores").click()
    for model in ("Starter", "Iteration 1", "Iteration 2"):
        assert float(f1_link(page, model).inner_text()) > 0.97
    expect(page.get_by_role("link", name="10 of 14")).to_be_visible()
    expect(page.get_by_text("corrections per 100 cones")).to_be_visible()
    expect(page.get_by_text(re.compile("has stopped helping|is still helping"))).to_be_visible()
    with page.expect_download() as download:
        page.get_by_label("Download Corrections per image as CSV").click()
    rounds = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["cumulative_per_image"] for row in rounds] == ["2", "4"]
    assert_accessible(page)

    f1_link(page, "Iteration 2").click()
    expect(page.get_by_text("Iteration 2, cones, 4 images")).to_be_visible()
    for layer in ("Hits (", "Misses (", "False detections ("):
        expect(page.get_by_text(layer)).to_be_visible()
    assert_accessible(page)

    go_to(page, "Export")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        points = [name for name in archive.namelist() if name.startswith("points/")]
        assert len(points) == 10
        for image in project.images.exclude(reference=None):
            (name,) = (name for name in points if image.name in name)
            assert len(archive.read(name).splitlines()) == 1 + image.reference.point_count
