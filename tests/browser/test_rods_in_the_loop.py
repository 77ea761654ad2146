from playwright.sync_api import expect

from backend.jobs.models import ACTIVE
from ml.points import Kind
from tests.backend.iterations.study import add_images, check, proposer
from tests.browser.editor_driver import open_editor
from tests.browser.fixtures import assert_accessible
from tests.browser.loop_driver import f1_link, go_to, import_files, run_iteration, submit
from tests.requirements import real_data
from tests.services import wait_until


def test_a_corrected_pair_teaches_rac_cnn_both_kinds(page_for, project, lead, grader):
    add_images(project, "S1", 3, checked=True, paired=True)
    add_images(project, "S2", 2, split="test", checked=True, paired=True)
    (pair,) = add_images(project, "S3", 1, paired=True)
    truth = pair.sample.points
    cones, rods = (truth.of_kind(kind) for kind in (Kind.CONE, Kind.ROD))
    lost = [one[[abs(one.xy - 48).sum(axis=1).argmin()]] for one in (cones, rods)]
    check(pair, points=truth[(truth.ids != lost[0].ids) & (truth.ids != lost[1].ids)])

    editor = open_editor(page_for(grader), pair)
    editor.expect_count(len(rods) - 1, "rod")
    editor.click(lost[0].xy[0], hold="Alt")
    editor.expect_count(len(cones))
    editor.press("2")
    editor.click(lost[1].xy[0], hold="Alt")
    editor.expect_count(len(rods), "rod")
    submit(editor)

    page = page_for(lead)
    page.goto(f"/projects/{project.pk}")
    run_iteration(page, number=1, steps=60, architecture="RAC-CNN")
    assert pair.versions.get(number=2).uses.exists()
    page.get_by_role("link", name="See its scores").click()
    for kind in ("Cones", "Rods"):
        assert float(f1_link(page, "RAC-CNN", kind).inner_text()) > 0.5
    # The label is inside the picture, so that it travels with a download.
    chart = page.get_by_role("img", name="Rod accuracy per iteration")
    expect(chart).to_contain_text("Simulated data")
    assert_accessible(page)

    go_to(page, "Models")
    model = page.get_by_role("region", name="Iteration 1")
    expect(model).to_contain_text("Fusion weight")
    expect(model).to_contain_text("Learned from simulated data")
    assert_accessible(page)


def test_a_real_triplet_imports_and_gets_cone_proposals(page_for, project, lead):
    page = page_for(lead)
    page.goto(f"/projects/{project.pk}")
    triplet = sorted(real_data("multimodal").glob("*_0072_*"))
    import_files(page, triplet, images=1, splits={"CS_13213": "train"})
    wait_until(lambda: not project.jobs.filter(state__in=ACTIVE).exists())
    image = project.images.get()
    assert image.channel_set == "confocal+dark-field+split"
    assert proposer(image) == "Starter (confocal) + Starter (split)"
    cones = len(image.proposals.get().read_points().of_kind(Kind.CONE))
    assert cones > 200

    go_to(page, "Dashboard")
    expect(page.get_by_text("The project has no test subjects")).to_be_visible()
    open_editor(page, image).expect_count(cones)
