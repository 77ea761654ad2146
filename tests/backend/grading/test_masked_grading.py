"""That no route gives a name away is in tests/backend/security."""

import pytest

from tests.backend.seats import ids, plain_images


@pytest.fixture
def images(seat, project, lead, grader):
    images = plain_images(project, 12, subject="JC_0002")
    seat(lead).assign(images, [grader])
    seat(lead).set(masked_grading=True)
    return images


def test_graders_get_a_shuffled_queue_that_keeps_its_order(seat, grader, images):
    me = seat(grader)
    queue = me.queue()
    # One shuffle in 479 million leaves twelve images in order.
    assert queue != ids(images) == sorted(queue)
    assert queue == me.queue() == me.listed()
    assert [me.post("queue/next", after=pk)["image_id"] for pk in queue[:3]] == queue[1:4]


def test_a_lead_can_find_the_image_that_a_grader_names(seat, lead, grader, images):
    masked = seat(grader).get(f"images/{images[3].pk}")
    assert masked["subject"] is None
    assert masked["name"] == seat(lead).get(f"images/{images[3].pk}")["masked_name"]
    for user in (grader, lead):
        assert seat(user).listed(search=masked["name"].lower()) == [images[3].pk]


def test_no_filter_sorts_images_by_subject(seat, grader, images):
    batch = images[0].batch
    assert seat(grader).listed(search="JC_0002") == []
    for name, value in {"subject": batch.subject_id, "batch": batch.pk, "split": "test"}.items():
        seat(grader).get("images", **{name: value}, expect=403)


def test_names_come_back_when_it_is_switched_off(seat, lead, grader, images):
    seat(lead).set(masked_grading=False)
    entries = seat(grader).get("queue")["results"]
    assert [entry["name"] for entry in entries] == [image.name for image in images]
