"""That no route gives a name away is in tests/backend/security."""

import pytest

from tests.backend.seats import ids, plain_image, plain_images
from tests.factories import make_image


@pytest.fixture
def images(seat, project, lead, grader):
    place = {"position_unit": "um", "position_distance": 371.0, "eccentricity_deg": 1.2731}
    images = plain_images(project, 12, subject="JC_0002", um_per_px=0.4567, eye="OS", **place)
    seat(lead).assign(images, [grader])
    seat(lead).set(masked_grading=True)
    return images


def test_graders_get_a_shuffled_queue_that_keeps_its_order(seat, grader, images):
    me = seat(grader)
    queue = me.queue()
    imported = [me.known(image).pk for image in images]
    # One shuffle in 479 million leaves twelve images in order.
    assert queue != imported != sorted(imported)
    assert not set(queue) & set(ids(images))
    assert queue == me.queue() == me.listed()
    assert [me.post("queue/next", after=pk)["image_id"] for pk in queue[:3]] == queue[1:4]


def test_a_lead_can_find_the_image_that_a_grader_names(seat, lead, grader, images):
    masked = seat(grader).get(f"images/{seat(grader).known(images[3]).pk}")
    assert masked["subject"] is None
    assert masked["name"] == seat(lead).get(f"images/{images[3].pk}")["masked_name"]
    assert seat(lead).listed(search=masked["name"].lower()) == [images[3].pk]
    assert seat(lead).get(f"images/{masked['id']}")["id"] == images[3].pk


def test_nothing_in_the_list_tells_one_person_from_another(seat, project, grader, images):
    make_image(project, subject="AB_0001", um_per_px=0.5, eye="OD", eccentricity_deg=0.9)
    me = seat(grader)
    rows = me.get("images")["results"]
    differing = {name for name in rows[0] if len({repr(row[name]) for row in rows}) > 1}
    assert differing == {"id", "name", "masked_name", "status", "grader"}
    assert me.get(f"images/{rows[0]['id']}/pixels")["um_per_px"] is None


def test_stored_ids_tell_a_masked_grader_nothing(seat, lead, grader, images):
    me, image = seat(grader), images[5]
    stored = seat(lead).submit(image)
    path = f"images/{me.known(image).pk}"
    assert me.get(f"images/{image.pk}", expect=404) == me.get("images/9999", expect=404)
    me.get(f"{path}/versions/{stored['id']}", expect=404)
    assert me.post("queue/next", after=images[6].pk) == me.post("queue/next")

    own = me.open(me.known(image)).remove(1).submit()
    _, first = me.get(f"{path}/versions")
    assert (own["parents"], first["created_at"]) == ([first["id"]], None)
    assert first["id"] == me.submit(me.known(images[0]))["id"]
    assert me.get(f"{path}/versions/{own['id']}/comparison", against=first["id"])["removed"]
    me.post(f"{path}/versions/{first['id']}/restore", key="back")
    assert seat(lead).get("audit")["results"][0]["image"] == image.name


def test_edits_from_before_masking_began_are_saved(seat, project, lead, grader):
    image = plain_image(project)
    tab = seat(grader).open(image).remove(1)
    seat(lead).set(masked_grading=True)
    assert tab.submit()["removed"] == 1
    # The draft's id finds the image, so trying stored ids beside it shows nothing.
    seat(grader).get(f"images/9999/drafts/{tab.opened['id']}/edits")


def test_no_filter_sorts_images_by_subject(seat, grader, images):
    batch = images[0].batch
    assert seat(grader).listed(search="JC_0002") == []
    for name, value in {"subject": batch.subject_id, "batch": batch.pk, "split": "test"}.items():
        seat(grader).get("images", **{name: value}, expect=403)


def test_names_come_back_when_it_is_switched_off(seat, lead, grader, images):
    seat(lead).set(masked_grading=False)
    entries = seat(grader).get("queue")["results"]
    assert [entry["name"] for entry in entries] == [image.name for image in images]
