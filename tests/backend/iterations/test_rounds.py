import pytest
from django.core.files.storage import default_storage

from backend.annotations.models import Proposal
from backend.grading.queues import open_assignments
from backend.iterations.models import TrainedModel
from backend.iterations.training import new_model, rounds
from backend.jobs.models import JobState
from backend.storage import stored_names
from ml.detection import checkpoints
from tests.backend.iterations.study import finish, overall, proposer, rig_verdict
from tests.backend.lab import PAIR, starter_with

COMBINED = "Starter (confocal) + Starter (split)"


@pytest.fixture
def checked(lab):
    return lab.take_in("S1", 3, checked=True)


def start(lab, **choices):
    return lab.project.iterations.get(pk=lab.post("iterations", **{"steps": 1} | choices)["id"])


def iterate(lab, **choices):
    iteration = finish(start(lab, **choices))
    lab.run_jobs()
    return iteration


def after_step(monkeypatch, step, action):
    train_round = new_model.train_round

    def watched(*arguments, on_progress, **options):
        def report(progress):
            on_progress(progress)
            if progress.step == step:
                action()

        return train_round(*arguments, on_progress=report, **options)

    monkeypatch.setattr(new_model, "train_round", watched)


def fail_at_the_very_end(lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(rounds, "prepare_images", lambda **_: 1 / 0)
        return finish(start(lab), expect=JobState.FAILED)


def test_an_iteration_trains_scores_and_queues_the_next_share(
    project, lab, grader, checked, monkeypatch
):
    rig_verdict(monkeypatch, takes_over=True)
    pool = lab.take_in("S2", 5) + lab.take_in("S3", 4)
    test = lab.take_in("S4", 2, split="test", checked=True)
    iteration = iterate(lab, steps=2)

    detail = lab.get(f"iterations/{iteration.pk}")
    assert detail["iteration"]["started_from"] == "Starter (confocal)"
    assert [step for step, _ in detail["losses"]] == [1, 2]
    assert (detail["trained"], detail["held_out"], detail["scored"]) == (2, 1, 2)
    assert len(detail["selected"]) == 3  # 15% of 14, rounded up
    assert all(one["reason"] for one in detail["selected"])
    waiting = open_assignments(project=project)
    assert {one.image_id for one in waiting} == {one["image"] for one in detail["selected"]}
    assert {one.image.batch.subject.code for one in waiting} == {"S2", "S3"}
    assert {proposer(image) for image in pool} == {"Iteration 1"}

    assert {one.version for one in iteration.used_versions.all()} == {
        image.reference for image in checked + test
    }
    assert lab.in_use() == {"confocal": "Iteration 1"}
    assert overall(lab.get("dashboard"), iteration.model)["f1"] > 0.8
    assert "“Starter (confocal)” is a starter model" in lab.download("report")


def test_a_worse_model_does_not_take_over_until_a_lead_chooses_it(lab, checked):
    (image,) = lab.take_in("S2")
    iteration = iterate(lab, from_scratch=True)
    assert not iteration.took_over
    assert iteration.verdict.startswith("The current model stays")
    assert proposer(image) == lab.in_use()["confocal"] == "Starter (confocal)"

    lab.choose("Iteration 1")
    lab.run_jobs()
    assert proposer(image) == "Iteration 1"


def test_the_same_labels_and_settings_are_nothing_new(project, lab, checked):
    with_labels = iterate(lab)
    assert "nothing new to learn from" in lab.post("iterations", steps=1, expect=409)["detail"]
    assert project.jobs.filter(kind="iteration").get() == with_labels.job
    assert iterate(lab, share_percent=30).number == 2
    theirs = lab.upload_model("Theirs", starter_with("confocal", seed=7))
    lab.choose("Theirs")
    assert iterate(lab).parent_id == theirs
    lab.open(checked[0]).add(3, 4).submit()
    assert start(lab).number == 4


def test_a_lead_can_go_on_from_a_model_that_did_not_take_over(lab, checked, monkeypatch):
    rig_verdict(monkeypatch, takes_over=False)
    first = iterate(lab)
    lab.post("iterations", steps=1, expect=409)
    lab.choose("Iteration 1")
    assert iterate(lab).parent == first.model


def test_without_training_labels_it_says_what_to_do(lab):
    lab.take_in("S1")
    lab.take_in("S2", split="test", checked=True)
    assert "no training image has checked points" in lab.post("iterations", expect=409)["detail"]


def test_start_pressed_twice_starts_one(project, lab, checked):
    first = start(lab)
    lab.post("iterations", expect=409)
    assert project.iterations.get() == first


def test_unknown_choices_are_refused(project, lab, checked):
    wrong = {"preset": "quick", "options": {"readout": "?"}, "share_percent": "NaN", "seed": -1}
    for name, value in wrong.items():
        lab.post("iterations", expect=400, **{name: value})
    assert not project.jobs.filter(kind="iteration").exists()


def test_the_last_round_takes_what_is_left_but_not_what_was_skipped(lab, seat, grader, checked):
    left, skipped = lab.take_in("S2", 2)
    lab.assign([skipped], [grader])
    seat(grader).post(f"images/{skipped.pk}/skip", reason="Blurred")
    iteration = iterate(lab, share_percent=100)
    assert [one.image for one in iteration.selections.all()] == [left]


def test_labels_that_arrive_after_the_start_wait_for_the_next_iteration(lab, checked):
    iteration = start(lab)
    later = lab.open(checked[0]).add(3, 4).submit()
    used = {one.version_id for one in finish(iteration).used_versions.all()}
    assert checked[0].reference_id in used
    assert later["id"] not in used


def test_an_opened_proposal_outlives_the_next_models(lab, seat, grader, checked, monkeypatch):
    rig_verdict(monkeypatch, takes_over=True)
    opened, untouched = lab.take_in("S2", 2)
    seat(grader).open(opened)
    iterate(lab, share_percent=100)
    assert opened.drafts.get().proposal.model.name == "Starter (confocal)"
    assert [one.model.name for one in untouched.proposals.all()] == ["Iteration 1"]


def test_a_failure_at_the_end_shows_nothing_and_a_retry_does_not_train_again(
    project, lab, checked, monkeypatch
):
    rig_verdict(monkeypatch, takes_over=True)
    (image,) = lab.take_in("S2")
    lab.take_in("S3", split="test", checked=True)
    iteration = fail_at_the_very_end(lab, monkeypatch)
    shown = lab.get("dashboard")
    assert [model["origin"] for model in shown["models"]] == ["starter"]
    assert (shown["iterations"][0]["model"], shown["iterations"][0]["verdict"]) == (None, "")
    lab.open(image)
    assert image.drafts.get().proposal.model.name == "Starter (confocal)"
    assert not open_assignments(project=project).exists()

    monkeypatch.setattr(new_model, "train_round", None)
    lab.post(f"jobs/{iteration.job_id}/retry")
    assert lab.in_use() == {"confocal": "Starter (confocal)"}
    finish(iteration)
    assert proposer(image) == lab.in_use()["confocal"] == "Iteration 1"


def test_a_cancelled_training_goes_on_from_its_checkpoint(lab, checked, monkeypatch):
    monkeypatch.setattr(checkpoints, "INTERVAL_S", 0)
    iteration = start(lab, steps=4)
    with monkeypatch.context() as patch:
        after_step(patch, 2, lambda: lab.post(f"jobs/{iteration.job_id}/cancel"))
        finish(iteration, expect=JobState.CANCELLED)
    assert len(list(stored_names(f"checkpoints/iteration-{iteration.pk}"))) == 1
    assert iteration.model is None

    after_step(monkeypatch, 1, lambda: pytest.fail("It started again from the beginning."))
    lab.post(f"jobs/{iteration.job_id}/retry")
    assert finish(iteration).model.card.steps == 4
    assert not list(stored_names(f"checkpoints/iteration-{iteration.pk}"))


def test_a_new_iteration_clears_away_an_unfinished_one(
    lab, checked, monkeypatch, django_capture_on_commit_callbacks
):
    rig_verdict(monkeypatch, takes_over=True)
    (pair,) = lab.take_in("S2", channels=PAIR)
    hidden = fail_at_the_very_end(lab, monkeypatch).model
    assert Proposal.with_unfinished.filter(image=pair).count() == 2
    with django_capture_on_commit_callbacks(execute=True):
        assert start(lab).number == 1
    assert not TrainedModel.with_unfinished.filter(ready=False).exists()
    assert not default_storage.exists(hidden.file.name)
    assert Proposal.with_unfinished.get(image=pair).model.name == COMBINED


def test_a_retry_refuses_a_subject_that_has_become_a_test_subject(lab, checked):
    iteration = start(lab)
    lab.post(f"jobs/{iteration.job_id}/cancel")
    lab.move("S1", "test")
    lab.post(f"jobs/{iteration.job_id}/retry")
    assert "moved to the test split" in finish(iteration, expect=JobState.FAILED).job.error


def test_a_new_confocal_model_serves_pairs_beside_the_split_one(lab, checked, monkeypatch):
    rig_verdict(monkeypatch, takes_over=True)
    (pair,) = lab.take_in("S2", channels=PAIR)
    finish(start(lab))
    assert proposer(pair) == lab.in_use()["confocal+split"] == "Iteration 1 + Starter (split)"


def test_each_set_of_channels_has_its_own_model_and_scores(lab, monkeypatch):
    rig_verdict(monkeypatch, takes_over=True)
    lab.take_in("S1", 2, checked=True, channels=PAIR, rods=True)
    lab.take_in("S1", checked=True)
    (pair,), (single,) = lab.take_in("S2", channels=PAIR, rods=True), lab.take_in("S2")
    lab.take_in("S3", split="test", checked=True, channels=PAIR, rods=True)
    lab.take_in("S3", split="test", checked=True, channels=PAIR)
    iteration = iterate(lab, architecture="rac-cnn", share_percent=100)

    assert (iteration.channel_set, iteration.labelled_images) == ("confocal+split", 2)
    assert iteration.parent is None
    assert (proposer(pair), proposer(single)) == ("Iteration 1", "Starter (confocal)")
    assert pair.proposals.latest("pk").kinds == ["cone", "rod"]
    shown = lab.get("dashboard")
    assert [overall(shown, iteration.model, kind)["images"] for kind in ("cone", "rod")] == [2, 1]


def test_a_rod_model_from_simulation_is_no_default_for_real_images(lab, monkeypatch):
    rig_verdict(monkeypatch, takes_over=True)
    pairs = {"channels": PAIR, "rods": True}
    lab.take_in("S1", 2, checked=True, **pairs)
    (real,), (simulated,) = (lab.take_in("S2", named_as_real=one, **pairs) for one in (True, False))
    lab.take_in("S3", split="test", checked=True, named_as_real=True, **pairs)
    iterate(lab)
    assert (proposer(real), proposer(simulated)) == (COMBINED, "Iteration 1")
    assert lab.get("dashboard")["in_use"][0]["model"] == lab.model_ids()[COMBINED]

    lab.choose("Iteration 1")
    lab.run_jobs()
    assert proposer(real) == "Iteration 1"
