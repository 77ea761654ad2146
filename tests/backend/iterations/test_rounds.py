import pytest
from django.core.files.storage import default_storage

from backend.errors import ConflictError
from backend.grading.queues import open_assignments, skip_image
from backend.grading.workflow import open_draft
from backend.iterations.library.choosing import choose_model
from backend.iterations.library.current import current_models
from backend.iterations.models import TrainedModel
from backend.iterations.proposing.cold_start import prepare_images
from backend.iterations.training import new_model as training
from backend.iterations.training import rounds
from backend.jobs.models import JobState
from backend.jobs.services import cancel_job, retry_job
from backend.projects.subjects import move_subject
from backend.storage import stored_names
from ml.detection import checkpoints
from tests.backend.iterations.study import (
    add_images,
    check,
    dashboard,
    finish,
    iterate,
    overall,
    proposer,
    rig_verdict,
    start,
)


@pytest.fixture
def checked(project):
    return add_images(project, "S1", 3, checked=True)


def serving(project, channel_set="confocal"):
    return current_models(project).serving(channel_set, simulated=True)


def after_step(monkeypatch, step, action):
    report = training._Reporter.__call__

    def call(self, progress):
        report(self, progress)
        if progress.step == step:
            action()

    monkeypatch.setattr(training._Reporter, "__call__", call)


def test_an_iteration_trains_scores_and_queues_the_next_share(
    project, lead, grader, api, run_jobs, checked, monkeypatch
):
    rig_verdict(monkeypatch, takes_over=True)
    pool = add_images(project, "S2", 5) + add_images(project, "S3", 4)
    test = add_images(project, "S4", 2, split="test", checked=True)
    client, url = api(lead), f"/api/projects/{project.pk}/iterations"
    started = client.post(url, {"steps": 2})
    assert started.status_code == 201
    run_jobs()

    detail = client.get(f"{url}/{started.json()['id']}").json()
    assert detail["iteration"]["started_from"] == "Starter (confocal)"
    assert [step for step, _ in detail["losses"]] == [1, 2]
    assert (detail["trained"], detail["held_out"], detail["scored"]) == (2, 1, 2)
    assert len(detail["selected"]) == 3  # 15% of 14, rounded up
    assert all(one["reason"] for one in detail["selected"])
    waiting = open_assignments(project=project)
    assert {one.image_id for one in waiting} == {one["image"] for one in detail["selected"]}
    assert {one.image.batch.subject.code for one in waiting} == {"S2", "S3"}
    assert {proposer(image) for image in pool} == {"Iteration 1"}

    iteration = project.iterations.get()
    assert {one.version for one in iteration.used_versions.all()} == {
        image.reference for image in checked + test
    }
    assert serving(project) == iteration.model
    assert overall(dashboard(client, project), iteration.model)["f1"] > 0.8


def test_a_worse_model_does_not_take_over_until_a_lead_chooses_it(project, lead, checked, run_jobs):
    (image,) = add_images(project, "S2", 1)
    iteration = iterate(project, from_scratch=True)
    assert not iteration.took_over
    assert iteration.verdict.startswith("The current model stays")
    assert proposer(image) == serving(project).name == "Starter (confocal)"

    choose_model(model=iteration.model, channel_set="confocal", user=lead)
    run_jobs()
    assert proposer(image) == "Iteration 1"


def test_the_same_labels_and_settings_are_nothing_new(project, checked):
    with_labels = iterate(project)
    with pytest.raises(ConflictError, match="nothing new to learn from"):
        start(project)
    assert project.jobs.filter(kind="iteration").get() == with_labels.job
    assert iterate(project, recipe={"seed": 1}).number == 2
    check(checked[0], points=checked[0].sample.points[1:])
    assert start(project).number == 3


def test_without_training_labels_it_says_what_to_do(project, lead, api):
    add_images(project, "S1", 1)
    add_images(project, "S2", 1, split="test", checked=True)
    response = api(lead).post(f"/api/projects/{project.pk}/iterations", {})
    assert response.status_code == 409
    assert "no training image has checked points" in response.json()["detail"]


def test_start_pressed_twice_starts_one(project, lead, api, checked):
    answers = [api(lead).post(f"/api/projects/{project.pk}/iterations", {}) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 409]
    assert project.iterations.get().pk == answers[0].json()["id"]


@pytest.mark.parametrize(
    "choices",
    [{"preset": "quick"}, {"options": {"readout": "?"}}, {"share_percent": "NaN"}, {"seed": -1}],
)
def test_unknown_choices_are_refused(project, lead, api, checked, choices):
    assert api(lead).post(f"/api/projects/{project.pk}/iterations", choices).status_code == 400
    assert not project.jobs.exists()


def test_the_last_round_takes_what_is_left_but_not_what_was_skipped(project, grader, checked):
    left, skipped = add_images(project, "S2", 2)
    skip_image(image=skipped, user=grader, reason="Blurred")
    iteration = iterate(project, share_percent=100)
    assert [one.image for one in iteration.selections.all()] == [left]


def test_labels_that_arrive_after_the_start_wait_for_the_next_iteration(project, checked):
    first = checked[0].reference
    iteration = start(project)
    later = check(checked[0], points=checked[0].sample.points[1:])
    used = {one.version for one in finish(iteration).used_versions.all()}
    assert first in used
    assert later not in used


def test_an_opened_proposal_outlives_the_next_models(
    project, grader, run_jobs, checked, monkeypatch
):
    rig_verdict(monkeypatch, takes_over=True)
    opened, untouched = add_images(project, "S2", 2)
    prepare_images(project=project)
    run_jobs()
    draft = open_draft(image=opened, user=grader)
    iterate(project, share_percent=100)
    draft.refresh_from_db()
    assert draft.proposal.model.name == "Starter (confocal)"
    assert [one.model.name for one in untouched.proposals.all()] == ["Iteration 1"]


def test_a_failure_at_the_end_shows_nothing_and_a_retry_does_not_train_again(
    project, lead, api, checked, monkeypatch
):
    rig_verdict(monkeypatch, takes_over=True)
    (image,) = add_images(project, "S2", 1)
    add_images(project, "S3", 1, split="test", checked=True)
    with monkeypatch.context() as patch:
        patch.setattr(rounds, "_record", lambda *_: 1 / 0)
        iteration = finish(start(project), expect=JobState.FAILED)
    shown = dashboard(api(lead), project)
    assert [model["origin"] for model in shown["models"]] == ["starter"]
    assert (shown["iterations"][0]["model"], shown["iterations"][0]["verdict"]) == (None, "")
    assert not image.proposals.exists()
    assert not open_assignments(project=project).exists()

    monkeypatch.setattr(training, "train_round", None)
    retry_job(job=iteration.job)
    assert serving(project).name == "Starter (confocal)"
    assert finish(iteration).model == serving(project)
    assert proposer(image) == "Iteration 1"


def test_a_cancelled_training_goes_on_from_its_checkpoint(project, checked, monkeypatch):
    monkeypatch.setattr(checkpoints, "INTERVAL_S", 0)
    iteration = start(project, recipe={"steps": 4})
    with monkeypatch.context() as patch:
        after_step(patch, 2, lambda: cancel_job(job=iteration.job))
        finish(iteration, expect=JobState.CANCELLED)
    assert len(list(stored_names(f"checkpoints/iteration-{iteration.pk}"))) == 1
    assert iteration.model is None

    after_step(monkeypatch, 1, lambda: pytest.fail("It started again from the beginning."))
    retry_job(job=iteration.job)
    assert finish(iteration).model.card.steps == 4
    assert not list(stored_names(f"checkpoints/iteration-{iteration.pk}"))


def test_a_new_iteration_clears_away_an_unfinished_one(
    project, checked, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(rounds, "_record", lambda *_: 1 / 0)
    hidden = finish(start(project), expect=JobState.FAILED).model
    with django_capture_on_commit_callbacks(execute=True):
        assert start(project).number == 1
    assert not TrainedModel.with_unfinished.filter(ready=False).exists()
    assert not default_storage.exists(hidden.file.name)


def test_a_retry_refuses_a_subject_that_has_become_a_test_subject(project, checked):
    iteration = start(project)
    cancel_job(job=iteration.job)
    move_subject(subject=checked[0].batch.subject, split="test")
    retry_job(job=iteration.job)
    assert "moved to the test split" in finish(iteration, expect=JobState.FAILED).job.error


def test_each_set_of_channels_has_its_own_model_and_scores(project, lead, api, monkeypatch):
    rig_verdict(monkeypatch, takes_over=True)
    add_images(project, "S1", 2, checked=True, paired=True)
    add_images(project, "S1", 1, checked=True)
    (pair,), (single,) = add_images(project, "S2", 1, paired=True), add_images(project, "S2", 1)
    add_images(project, "S3", 1, split="test", checked=True, paired=True)
    (cones_only,) = add_images(project, "S3", 1, split="test", paired=True)
    check(cones_only, kinds=single.sample.kinds)
    iteration = iterate(project, recipe={"architecture": "rac-cnn"}, share_percent=100)

    assert (iteration.channel_set, iteration.labelled_images) == ("confocal+split", 2)
    assert iteration.parent is None
    assert (proposer(pair), proposer(single)) == ("Iteration 1", "Starter (confocal)")
    assert pair.proposals.latest("pk").kinds == ["cone", "rod"]
    shown = dashboard(api(lead), project)
    assert [overall(shown, iteration.model, kind)["images"] for kind in ("cone", "rod")] == [2, 1]


def test_a_rod_model_from_simulation_is_no_default_for_real_images(
    project, lead, run_jobs, monkeypatch
):
    rig_verdict(monkeypatch, takes_over=True)
    add_images(project, "S1", 2, checked=True, paired=True)
    (real,) = add_images(project, "S2", 1, paired=True, name="JC_0002_OD")
    iteration = iterate(project)
    assert proposer(real) == "Starter (split)"

    choose_model(model=iteration.model, channel_set="confocal+split", user=lead)
    run_jobs()
    assert proposer(real) == "Iteration 1"
