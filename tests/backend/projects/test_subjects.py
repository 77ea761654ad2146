from django.core.files.uploadedfile import SimpleUploadedFile

from backend.accounts.projects import create_project
from tests.backend.annotations.tabs import LATTICE, propose
from tests.backend.iterations.study import add_images, iterate
from tests.backend.seats import Seat, plain_image, plain_images


def change(seat, image, expect=None, **fields):
    return seat.send("patch", f"subjects/{image.batch.subject_id}", fields, expect=expect)


def test_subjects_are_listed_with_their_live_images(seat, project, lead):
    checked, deleted, _ = plain_images(project, 3, subject="A")
    seat(lead).submit(checked)
    seat(lead).post("images/delete", image_ids=[deleted.pk], confirm_count=1)
    change(seat(lead), checked, group="control")
    (subject,) = seat(lead).get("subjects")
    assert (subject["images"], subject["checked_images"], subject["group"]) == (2, 1, "control")


def test_a_subject_moves_as_a_whole(seat, project, lead):
    moved, _ = plain_images(project, 2, subject="A")
    plain_image(project, subject="B")
    change(seat(lead), moved, split="test")
    assert len(seat(lead).listed(split="test")) == 2


def test_a_new_test_subjects_open_draft_gives_up_the_models_points(seat, project, lead, grader):
    image = plain_image(project)
    propose(image, LATTICE + 1, origin="model")
    tab = seat(grader).open(image)
    assert (21, 21) in tab.positions
    change(seat(lead), image, split="test")
    assert tab.try_to_submit().status_code == 409
    assert tab.sync().positions == sorted(map(tuple, LATTICE))


def test_labels_that_began_as_a_models_cannot_become_test_labels(seat, project, lead, grader):
    image = plain_image(project)
    propose(image, origin="model")
    tab = seat(grader).open(image).add(50, 50).sync()
    change(seat(lead), image, split="test", group="control", expect=409)
    tab.submit()
    assert "flatter" in change(seat(lead), image, split="test", expect=409)["detail"]
    (subject,) = seat(lead).get("subjects")
    assert (subject["split"], subject["group"]) == ("train", "")


def test_a_model_that_learned_a_subject_keeps_it_from_the_test_split_however_it_is_spelt(
    seat, project, lead, run_jobs
):
    add_images(project, "JC_0002", 1, checked=True)
    model = iterate(project).model
    download = seat(lead).client.get(f"/api/projects/{project.pk}/models/{model.pk}/file")
    other = Seat(lead, create_project(name="Other", lead=lead))
    same, different = (plain_image(other.project, subject=code) for code in ("jc_0002", "jc_0003"))
    file = SimpleUploadedFile("ours.safetensors", download.getvalue())
    other.client.post(f"/api/projects/{other.project.pk}/models", {"file": file}, "multipart")
    run_jobs()

    assert "ours learned from it" in change(other, same, split="test", expect=409)["detail"]
    assert other.get(f"subjects/{same.batch.subject_id}/erase")["models"] == ["ours"]
    assert change(other, different, split="test")["split"] == "test"
