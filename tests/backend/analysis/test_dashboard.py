import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from backend.annotations.models import Origin
from backend.grading.models import Assignment
from backend.iterations.proposing.cold_start import prepare_images
from ml.points import Points
from ml.scoring import score_image, summarise
from tests.backend.iterations.study import (
    add_images,
    check,
    dashboard,
    iterate,
    overall,
    rig_verdict,
)


@pytest.fixture
def settled(project, lead, api, run_jobs):
    """The dashboard, once it has caught up."""

    def read(user=lead):
        dashboard(api(user), project)
        run_jobs()
        shown = dashboard(api(user), project)
        assert shown["up_to_date"]
        return shown

    return read


@pytest.fixture
def scored(project, run_jobs):
    """Test images of two subjects, scored by the starter."""
    images = [
        *add_images(project, "S1", 2, split="test", checked=True, eccentricity_deg=0.5),
        *add_images(project, "S2", 1, split="test", checked=True, eccentricity_deg=2.49),
        *add_images(project, "S2", 1, split="test", checked=True),
    ]
    prepare_images(project=project)
    run_jobs()
    return project.trained_models.get(), images


def behind(client, project, image=None, **query):
    suffix = f"/{image.pk}" if image else ""
    return client.get(f"/api/projects/{project.pk}/dashboard/images{suffix}", query)


def test_an_empty_project_needs_no_work(project, viewer, api):
    shown = dashboard(api(viewer), project)
    assert (shown["counts"], shown["scores"], shown["up_to_date"]) == ([], [], True)
    assert not project.jobs.exists()


def test_scores_are_the_protocols_by_eccentricity_with_an_interval(scored, settled):
    model, images = scored
    found = {one.image_id: Points.from_bytes(one.points) for one in model.detections.all()}
    expected = summarise(score_image(one.sample.points, found[one.pk], one.shape) for one in images)
    shown = settled()
    row = overall(shown, model)
    assert (row["f1"], row["recall"]) == pytest.approx((expected.f1, expected.recall))
    assert row["f1_low"] <= row["f1"] <= row["f1_high"]
    bins = {row["eccentricity"]: (row["images"], row["f1_low"] is None) for row in shown["scores"]}
    assert bins == {"all": (4, False), "1": (2, True), "2": (1, True), "unknown": (1, True)}


def test_figures_follow_positions_deletions_and_splits(lab, scored, settled):
    model, images = scored
    at_the_fovea = {"position": {"unit": "deg", "distance": 0}}
    lab.post("images/describe", image_ids=[images[3].pk], details=at_the_fovea)
    assert {row["eccentricity"] for row in settled()["scores"]} == {"all", "0", "1", "2"}
    lab.delete(images[0])
    assert overall(settled(), model)["images"] == 3
    lab.move("S2", "train")
    assert overall(settled(), model)["images"] == 1


def test_a_failed_update_is_shown_and_not_started_again(project, lead, api, scored, run_jobs):
    (lost,) = add_images(project, "S3", 1, split="test", checked=True)
    default_storage.delete(lost.channels.get().original.name)
    dashboard(api(lead), project)
    run_jobs(may_fail=True)
    shown = dashboard(api(lead), project)
    assert (shown["up_to_date"], shown["updating"]["state"]) == (False, "failed")
    assert project.jobs.filter(kind="figures", parent=None).count() == 1


def test_a_score_leads_to_its_images_worst_first(project, viewer, api, scored, settled):
    model, images = scored
    worst = images[1]
    check(worst, points=worst.sample.points[::2])
    settled()
    listed = behind(api(viewer), project, model=model.pk, eccentricity="1").json()
    assert [one["id"] for one in listed["images"]] == [worst.pk, images[0].pk]

    drawn = behind(api(viewer), project, worst, model=model.pk).json()
    score = model.scores.get(version=worst.reference)
    assert {name: len(points) for name, points in drawn["layers"].items()} == {
        "marked": score.true_positives,
        "hits": score.true_positives,
        "misses": score.false_negatives,
        "false": score.false_positives,
    }
    assert score.false_positives > 10


def test_corrections_add_up_round_by_round(project, grader, api, run_jobs, settled):
    images = add_images(project, "S1", 3) + add_images(project, "S2", 1, split="test")
    prepare_images(project=project)
    run_jobs()

    def correct(image, removed):
        proposal = image.proposals.latest("pk")
        points = proposal.read_points()[removed:]
        check(image, points=points, origin=Origin.SUBMITTED, proposal=proposal, authors=[grader])

    correct(images[0], 2)
    correct(images[1], 6)
    correct(images[3], 30)
    iterate(project)
    correct(images[2], 1)
    rows = settled()["corrections"]
    assert [(r["round"], r["per_image"], r["cumulative_per_image"]) for r in rows] == [
        (0, 4, 4),
        (1, 1, 5),
    ]
    cones = [
        sum(one.reference.graded_point_count for one in part) for part in (images[:2], images[2:3])
    ]
    assert [r["per_100_cells"] for r in rows] == pytest.approx([800 / cones[0], 100 / cones[1]])
    assert settled()["forecast"]["corrected_images"] == 3
    listed = behind(api(grader), project, figure="corrections", round=0).json()["images"]
    assert [(one["id"], one["value"]) for one in listed] == [(images[1].pk, 6), (images[0].pk, 2)]
    drawn = behind(api(grader), project, images[1], figure="corrections").json()
    assert len(drawn["layers"]["removed"]) == 6


def test_reflectivity_has_three_groups_and_dark_cones_in_pairs(project, lead, api, settled):
    add_images(project, "S1", 1, checked=True)
    (pair,) = add_images(project, "S1", 1, checked=True, paired=True)
    (row,) = (row for row in settled()["reflectivity"] if row["eccentricity"] == "all")
    assert sum(group["share_percent"] for group in row["groups"]) == pytest.approx(100)
    means = [group["mean"] for group in row["groups"]]
    assert means == sorted(means)
    assert 0 < row["paired_cones"] < row["cones"]

    assert behind(api(lead), project, figure="reflectivity").json()["count"] == 2
    layers = behind(api(lead), project, pair, figure="reflectivity").json()["layers"]
    assert sum(len(layers[name]) for name in ("dark", "middle", "bright")) == row["paired_cones"]
    assert len(layers["dark_cones"]) == row["dark_cones"]


def test_a_blind_grader_is_not_shown_the_image(project, grader, api, scored):
    model, images = scored
    Assignment.objects.create(image=images[0], grader=grader, grading_pass="blind")
    listed = behind(api(grader), project, model=model.pk).json()["images"]
    assert {one["id"] for one in listed} == {image.pk for image in images[1:]}
    for figure in ("scores", "corrections", "reflectivity"):
        refused = behind(api(grader), project, images[0], model=model.pk, figure=figure)
        assert refused.status_code == 403


def test_a_masked_grader_learns_no_names(project, grader, api, scored, monkeypatch):
    rig_verdict(monkeypatch, takes_over=True)
    add_images(project, "S3", 2, checked=True)
    add_images(project, "S3", 1)
    iteration = iterate(project)
    project.masked_grading = True
    project.save()
    assert behind(api(grader), project, model=scored[0].pk).status_code == 403
    for route in ("dashboard", f"iterations/{iteration.pk}"):
        response = api(grader).get(f"/api/projects/{project.pk}/{route}")
        assert response.status_code == 200
        assert not [name for name in ("S1", "S2", "S3", "SIM_") if name in response.text]


def test_a_blind_grader_gets_no_row_that_is_their_image_alone(seat, lead, grader, scored, settled):
    def bins(user):
        shown = settled(user)
        rows = ({row["eccentricity"] for row in shown[name]} for name in ("scores", "reflectivity"))
        return *rows, shown["withheld"]

    every = {"all", "1", "2", "unknown"}
    assert seat(lead).assign([scored[1][0], scored[1][2]], [grader], blind=True) == 2
    assert bins(lead) == (every, every, False)
    assert bins(grader) == (every - {"2"}, every - {"2"}, True)


def test_the_number_of_queries_does_not_grow(project, lead, api, scored, settled):
    def queries():
        settled()
        client = api(lead)
        with CaptureQueriesContext(connection) as captured:
            dashboard(client, project)
        return len(captured)

    few = queries()
    add_images(project, "S4", 3, split="test", checked=True, eccentricity_deg=5)
    add_images(project, "S5", 3, checked=True)
    iterate(project)
    assert queries() == few
