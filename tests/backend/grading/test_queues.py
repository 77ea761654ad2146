import pytest

from tests.backend.seats import ids, plain_image, plain_images


def status(seat, image):
    return seat.get(f"images/{image.pk}")["status"]


def next_for(seat, after=None):
    return seat.post("queue/next", after=after and after.pk)["image_id"]


def test_images_go_to_the_shortest_queue(seat, project, lead, grader, grader2):
    images = plain_images(project, 6)
    seat(lead).assign(images[:2], [grader])
    assert seat(lead).assign(images[2:], [grader, grader2]) == 4
    first, second = seat(grader).queue(), seat(grader2).queue()
    assert (len(first), len(second)) == (3, 3)
    assert sorted(first + second) == ids(images) == seat(lead).listed(status="queued")


def test_queues_can_be_evened_out_and_emptied_and_drafts_stay(seat, project, lead, grader, grader2):
    images, boss = plain_images(project, 4), seat(lead)
    boss.assign(images, [grader])
    seat(grader).open(images[0]).add(50, 50).sync()
    boss.post("images/assign", matching={"status": "queued"}, grader_ids=ids([grader, grader2]))
    assert len(seat(grader).queue()) == len(seat(grader2).queue()) == 2
    assert boss.post("images/unassign", matching={}) == {"images": 4}
    assert (seat(grader).queue(), status(boss, images[0])) == ([], "unlabelled")
    assert (50, 50) in boss.open(images[0]).positions


def test_viewers_and_strangers_get_no_images(seat, project, lead, viewer):
    images = ids(plain_images(project, 1))
    for user_id in (viewer.pk, viewer.pk + 1000):
        seat(lead).post("images/assign", image_ids=images, grader_ids=[user_id], expect=400)


def test_an_image_for_anybody_goes_to_one_person_only(seat, project, lead, grader, grader2):
    one, other = plain_images(project, 2)
    seat(lead).assign([one, other], [])
    assert seat(lead).get("team")["for_anybody"] == 2
    assert [next_for(seat(each)) for each in (grader, grader2, grader)] == ids([one, other, one])
    assert next_for(seat(lead)) is None


def test_next_goes_on_from_the_image_that_is_left_and_round(seat, project, lead, grader):
    one, two, three = images = plain_images(project, 3)
    seat(lead).assign(images, [grader])
    me = seat(grader)
    assert [next_for(me, after) for after in (None, one, two, three)] == ids([*images, one])
    me.submit(two)
    assert (me.queue(), next_for(me, two)) == (ids([one, three]), three.pk)


def test_a_returned_image_comes_first(seat, project, lead, grader):
    waiting, returned = images = plain_images(project, 2)
    seat(lead).set(review_required=True)
    seat(lead).assign(images, [grader])
    version = seat(grader).submit(returned)
    assert seat(lead).assign([returned], [grader]) == 0
    comments = [{"text": "Look again", "x": None, "y": None}]
    seat(lead).post(f"images/{returned.pk}/versions/{version['id']}/return", comments=comments)
    assert seat(grader).queue() == ids([returned, waiting])


def test_a_skipped_image_stays_out_until_a_lead_brings_it_back(seat, project, lead, grader):
    image, boss = plain_image(project), seat(lead)
    boss.assign([image], [grader])
    seat(grader).post(f"images/{image.pk}/skip", reason=" ", expect=400)
    for _ in ("sent", "sent again"):
        seat(grader).post(f"images/{image.pk}/skip", reason="Out of focus")
    (shown,) = boss.get("images", status="skipped")["results"]
    assert (shown["skip_reason"], shown["grader"]) == ("Out of focus", "grader1")
    assert [each["skipped"] for each in boss.get("team")["people"]] == [1, 0]
    assert (seat(grader).queue(), boss.assign([image], [grader])) == ([], 0)
    assert boss.get("training-choices")["pool"] == 0
    boss.post("images/unskip", image_ids=[image.pk])
    assert (status(boss, image), boss.get("training-choices")["pool"]) == ("unlabelled", 1)


@pytest.mark.parametrize("review", [False, True])
def test_a_skip_cannot_throw_away_a_grading(seat, project, lead, grader, review):
    image = plain_image(project)
    seat(lead).set(review_required=review)
    seat(grader).submit(image)
    seat(grader).post(f"images/{image.pk}/skip", reason="Too dim", expect=409)
    assert status(seat(lead), image) == ("in_review" if review else "checked")


def test_a_lead_sees_who_has_what_and_who_did_what(seat, project, lead, grader, grader2):
    own, shared, waiting = images = plain_images(project, 3)
    seat(lead).assign(images, [grader])
    seat(grader).open(own).add(50, 50).remove(1).submit(seconds=10)
    seat(grader).open(shared).move(2, 41, 21).sync()
    seat(grader2).open(shared).remove(3).remove(4).submit(seconds=5)
    columns = ("waiting", "graded", "seconds_spent", "corrections")
    people = seat(lead).get("team")["people"]
    assert {one["username"]: [one[name] for name in columns] for one in people} == {
        "grader1": [1, 2, 13, 3],
        "grader2": [0, 1, 7, 2],
        "lead": [0, 0, 0, 0],
    }
    assert seat(grader).queue() == [waiting.pk]
