import csv
import io
from datetime import date

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from backend.annotations.models import Origin
from backend.annotations.proposals import record_proposal
from backend.grading.models import Assignment
from backend.imaging.models import Image, Status
from backend.iterations.models import StoredDetection
from backend.iterations.proposing.cold_start import prepare_images
from ml.points import Points
from ml.simulator import simulate, simulate_cones
from tests.backend.analysis.marked import DENSITY_PER_MM2, check, lattice, study_url
from tests.factories import make_image
from tests.ml.metrics.lattices import hexagonal


@pytest.fixture
def study(api, project, viewer):
    return lambda **query: api(viewer).get(study_url(project), query).json()


def table(api, user, project):
    text = api(user).get(study_url(project, "/table")).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def report(api, user, project, **query):
    return api(user).get(study_url(project, "/report"), query).content.decode()


def test_the_curve_averages_repeats_by_subject_and_never_mixes_in_proposals(project, study):
    lattice(project, subject="A", eccentricity_deg=1.0, spacing=10)
    lattice(project, subject="A", eccentricity_deg=1.02, spacing=20)
    lattice(project, subject="B", eccentricity_deg=3.0, spacing=10)
    lattice(project, subject="B", eccentricity_deg=3.0, spacing=8, checked=False)

    checked, proposed = study(), study(points="proposals")

    assert [(row["subject"], row["samples"]) for row in checked["curve"]] == [("A", 2), ("B", 1)]
    assert [row["spacing"] for row in checked["curve"]] == pytest.approx([7.5, 5])
    assert [row["spacing"] for row in proposed["curve"]] == pytest.approx([4])
    assert checked["histology"][0]["density"] == pytest.approx(196_890)


def test_images_without_a_scale_or_a_place_are_counted_and_kept_off_the_curve(project, study):
    lattice(project, eccentricity_deg=1, um_per_px=None)
    in_pixels = study()
    lattice(project, eccentricity_deg=1)
    lattice(project)
    mixed = study()

    assert (in_pixels["length_unit"], in_pixels["histology"]) == ("px", [])
    assert in_pixels["curve"][0]["spacing"] == pytest.approx(10)
    assert (mixed["without_scale"], mixed["without_eccentricity"], mixed["count"]) == (1, 1, 3)
    assert [row["spacing"] for row in mixed["curve"]] == pytest.approx([5])


def test_deleted_and_skipped_images_are_left_out(project, study):
    kept, deleted, skipped = (lattice(project) for _ in range(3))
    assert study()["count"] == 3

    Image.objects.filter(pk=deleted.pk).update(deleted_at=timezone.now())
    Image.objects.filter(pk=skipped.pk).update(status=Status.SKIPPED)

    assert [image["id"] for image in study()["images"]] == [kept.pk]


def test_visits_compare_one_place_in_order_of_date(project, study):
    for label, year, spacing in (("follow-up", 2025, 12), ("screening", 2024, 10)):
        image = lattice(project, spacing=spacing, eccentricity_deg=2, eye="OD")
        image.batch = image.batch.subject.batches.create(label=label, date=date(year, 1, 1))
        image.save(update_fields=["batch"])
    lattice(project, subject="once")

    assert [(row["visit"], row["place"], round(row["spacing"])) for row in study()["visits"]] == [
        ("screening", "OD 2.0°", 5),
        ("follow-up", "OD 2.0°", 6),
    ]


def test_visits_without_dates_are_in_the_order_of_their_numbers(project, study):
    for label in ("month 12", "baseline", "month 6"):
        image = lattice(project, side=60)
        image.batch = image.batch.subject.batches.create(label=label)
        image.save(update_fields=["batch"])

    assert [row["visit"] for row in study()["visits"]] == ["baseline", "month 6", "month 12"]


def test_an_image_that_no_sampling_window_falls_on_joins_the_curve_whole(project, study):
    lattice(project, fovea_x_px=-1300, fovea_y_px=-1300, eccentricity_deg=3.3)

    assert [(row["eccentricity_deg"], row["samples"]) for row in study()["curve"]] == [(3.3, 1)]


def test_a_montage_joins_the_curve_through_its_windows(api, viewer, project, study):
    sample = simulate_cones(eccentricity_deg=0, size_px=400, um_per_px=0.6)
    check(make_image(project, sample=sample, um_per_px=0.6))
    assert study()["curve"] == []

    Image.objects.update(fovea_x_px=200, fovea_y_px=200)

    centre, around = study()["curve"]
    assert (around["eccentricity_deg"], around["samples"]) == (0.25, 4)
    assert centre["density"] > 1.15 * around["density"]
    assert [row["sample"] for row in table(api, viewer, project)] == ["whole image"] + [
        "window"
    ] * 5
    assert "Foveal density" in report(api, viewer, project)


def test_the_model_is_compared_with_the_graders_on_test_images(project, study, run_jobs):
    for subject in ("A", "B"):
        lattice(project, subject=subject, split="test")
    lattice(project, subject="C")
    prepare_images(project=project)
    run_jobs()
    for detection, spacing in zip(StoredDetection.objects.order_by("image"), (10, 20), strict=True):
        detection.points = Points.at(hexagonal(spacing, 160)).to_bytes()
        detection.save()

    found = study()

    gap = -0.75 * DENSITY_PER_MM2
    differences = [pair["difference"] for pair in found["density_pairs"]]
    assert differences == pytest.approx([0, gap], abs=0.01)
    assert found["agreement"]["bias"] == pytest.approx(gap / 2)
    assert found["agreement"]["lower"] == pytest.approx(gap / 2 + 1.96 * gap / 2**0.5)
    (starter,) = found["accuracy"]
    assert starter["subjects"] == 2
    assert starter["f1_low"] <= starter["f1"] <= starter["f1_high"]


def test_many_images_are_measured_by_one_job_and_no_file_leaves_them_out(
    api, viewer, project, study, run_jobs
):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            client.get(study_url(project))
        return len(captured)

    client = api(viewer)
    lattice(project)
    study()
    for_one = queries()
    for _ in range(20):
        lattice(project, side=60)

    assert study()["waiting"] == 20
    assert study()["job"]["id"] == project.jobs.get().pk
    assert client.get(study_url(project, "/table")).status_code == 409
    assert client.get(study_url(project, "/report")).status_code == 409
    run_jobs()
    assert (study()["waiting"], study()["count"]) == (0, 21)
    assert queries() == for_one


def test_a_missing_file_is_reported_once_and_the_rest_is_measured(project, study, run_jobs):
    lost = lattice(project, spacing=11)
    lattice(project)
    default_storage.delete(lost.channels.get().original.name)

    assert study()["count"] == 1
    run_jobs(may_fail=True)

    assert "missing" in study()["job"]["error"]
    assert project.jobs.count() == 1


def test_blind_and_masked_graders_learn_nothing(api, project, grader):
    hidden = lattice(project, name="hidden")
    lattice(project, name="shown")
    Assignment.objects.create(image=hidden, grader=grader, grading_pass="blind")

    found = api(grader).get(study_url(project)).json()
    assert (found["withheld"], found["count"]) == (1, 1)
    assert [row["image"] for row in table(api, grader, project)] == ["shown"]
    assert "We analysed 1 image " in report(api, grader, project)

    project.masked_grading = True
    project.save()
    for rest in ("", "/table", "/report"):
        assert api(grader).get(study_url(project, rest)).status_code == 403


def test_the_table_has_a_row_for_each_image_and_kind(api, project, viewer):
    lattice(project, name="=1+1", checked=False)
    check(make_image(project, name="pair", sample=simulate(eccentricity_deg=5)))

    formula, cones, rods = table(api, viewer, project)

    assert (formula["image"], formula["source"]) == ("'=1+1", "proposals")
    assert float(formula["bound_density_per_mm2"]) == pytest.approx(DENSITY_PER_MM2)
    assert formula["area_regularity"] == ""
    assert (cones["kind"], rods["kind"], rods["source"]) == ("cone", "rod", "checked")
    assert rods["bound_density_per_mm2"] == rods["dark_cones"] == ""
    assert float(cones["dark_group_mean"]) < float(cones["bright_group_mean"])


def test_the_methods_say_what_was_done_and_nothing_else(api, project, viewer, grader):
    lattice(project, subject="A")
    image = lattice(project, subject="B", um_per_px=None, checked=False)
    check(image, origin=Origin.SUBMITTED, authors=[grader], proposal=image.proposals.get())
    unchecked = make_image(project)
    record_proposal(
        image=unchecked, points=Points.empty(), kinds=unchecked.sample.kinds, origin="imported"
    )

    html = report(api, viewer, project)

    for told in (
        "2 images (2 confocal) of 2 subjects",
        "0.5 µm per pixel",
        "No scale was known for 1 image",
        "imported as already checked for 1 image",
        "corrected by 1 grader, starting from the classical detector",
        "No model was trained",
    ):
        assert told in html
    for untold in ("imulated", "approved", "montage", "split detection"):
        assert untold not in html
    assert "Nobody has checked them" in report(api, viewer, project, points="proposals")


def test_the_report_stands_alone_and_keeps_users_text_as_text(api, project, viewer):
    project.name, project.simulated = '<script>alert("x")</script>', True
    project.save()
    check(make_image(project, subject=r"_$\frac<b>$", um_per_px=0.45, eccentricity_deg=0.7))

    response = api(viewer).get(study_url(project, "/report"))

    html = response.content.decode()
    assert response["Content-Disposition"].startswith("attachment")
    assert html.count('<img src="data:image/svg+xml') == html.count("src=") == 3
    assert html.count("From checked points, of simulated data.") == 5
    assert not [tag for tag in ("<script", "<b>", "href=", "http:", "https:") if tag in html]
