from tests.backend.annotations.tabs import LATTICE, propose
from tests.backend.seats import plain_image, plain_images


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
