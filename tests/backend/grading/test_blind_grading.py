"""Who grades again. That no route shows them the first marks is in tests/backend/security."""

import pytest

from tests.backend.annotations.tabs import LATTICE, propose
from tests.backend.seats import ids, plain_image, plain_images


@pytest.mark.parametrize(("share", "expected"), [(0, 0), (0.1, 1), (0.25, 3), (0.7, 7), (1, 10)])
def test_the_chosen_share_goes_to_another_grader(
    seat, project, lead, grader, grader2, share, expected
):
    seat(lead).set(second_grading_share=share)
    first = seat(grader)
    for image in plain_images(project, 10):
        first.submit(image)
    assert [entry["blind"] for entry in seat(grader2).get("queue")["results"]] == [True] * expected
    assert first.queue() == seat(lead).queue() == []


def test_switching_it_on_later_covers_what_was_graded(seat, project, lead, grader, grader2):
    for image in plain_images(project, 4):
        seat(grader).submit(image)
    seat(lead).set(second_grading_share=0.5)
    assert len(seat(grader2).queue()) == seat(lead).get("agreement")["waiting"] == 2


def test_nobody_who_worked_on_an_image_grades_it_blind(seat, project, lead, grader, grader2):
    shared, reviewed, ungraded = plain_images(project, 3)
    seat(lead).set(review_required=True)
    seat(grader2).open(shared).add(50, 50).sync()
    seat(grader).submit(shared)
    version = seat(grader).submit(reviewed)
    seat(lead).post(f"images/{reviewed.pk}/versions/{version['id']}/approve")
    assert seat(lead).assign([shared], [grader, grader2], blind=True) == 0
    assert seat(lead).assign([reviewed, ungraded], [lead], blind=True) == 0
    seat(lead).set(second_grading_share=1)
    assert (seat(lead).queue(), seat(grader2).queue()) == ([shared.pk], [reviewed.pk])


@pytest.fixture
def image(seat, project, lead, grader, grader2):
    """Graded from a model's proposals by the first grader, and waiting for the second."""
    image = plain_image(project)
    propose(image, LATTICE + 1, origin="model")
    seat(grader).open(image).add(50, 50).submit()
    seat(lead).assign([image], [grader2], blind=True)
    return image


def test_the_second_grader_starts_afresh_and_changes_no_reference(seat, image, lead, grader2):
    second = seat(grader2)
    tab = second.open(image)
    assert tab.positions == sorted(map(tuple, LATTICE))
    assert second.get(f"images/{image.pk}")["point_count"] is None
    second.get(f"images/{image.pk}/versions", expect=403)
    tab.remove(1).submit()
    versions = second.get(f"images/{image.pk}/versions")
    assert [(one["point_count"], one["is_reference"]) for one in versions] == [
        (11, False),
        (13, True),
    ]
    assert (50, 50) in second.open(image).positions


def test_the_first_grader_is_not_told_of_a_second(seat, image, lead, grader, grader2):
    assert seat(lead).get(f"images/{image.pk}")["second_grader"] == "grader2"
    assert seat(lead).listed(grader=grader2.pk) == [image.pk]
    assert seat(grader).get(f"images/{image.pk}")["second_grader"] is None
    assert seat(grader).listed(grader=grader2.pk) == []


def test_the_second_grader_is_never_sent_to_the_main_pass(seat, image, lead, grader2):
    seat(lead).assign([image], [grader2])
    assert [entry["blind"] for entry in seat(grader2).get("queue")["results"]] == [True]


def test_a_second_graders_skip_leaves_the_first_grading(seat, image, lead, grader2):
    seat(grader2).post(f"images/{image.pk}/skip", reason="Too dim")
    shown = seat(lead).get(f"images/{image.pk}")
    assert (shown["status"], shown["second_skip_reason"]) == ("checked", "Too dim")
    assert seat(lead).assign([image], [grader2], blind=True) == 0
    assert seat(lead).assign([image], [lead], blind=True) == 1


def test_a_withdrawn_grading_cannot_be_submitted(seat, image, lead, grader2):
    tab = seat(grader2).open(image)
    assert seat(lead).post("images/unassign", image_ids=ids([image]), blind=True) == {"images": 1}
    assert (seat(grader2).queue(), tab.try_to_submit().status_code) == ([], 409)


def test_a_leavers_second_grading_goes_to_someone_else(seat, image, lead, grader2):
    seat(lead).set(second_grading_share=1)
    seat(lead).send("delete", f"members/{grader2.pk}")
    assert seat(lead).queue() == [image.pk]


@pytest.mark.parametrize("route", ["draft", "versions", "analysis"])
def test_nobody_who_was_shown_the_marks_grades_blind(seat, project, lead, grader, grader2, route):
    watched, listed = plain_images(project, 2)
    seat(grader2).get(f"images/{watched.pk}/{route}")
    for part in ("", "/pixels"):
        seat(grader2).get(f"images/{listed.pk}{part}")
    seat(lead).set(second_grading_share=1)
    for image in (watched, listed):
        seat(grader).submit(image)
    assert (seat(grader2).queue(), seat(lead).queue()) == ([listed.pk], [watched.pk])
    assert seat(lead).assign([watched], [grader2], blind=True) == 0


@pytest.mark.parametrize("role", ["grader", "lead"])
def test_the_second_grader_is_not_told_who_graded_first_or_how_it_went(
    seat, project, lead, grader, grader2, role
):
    boss, second, image = seat(lead), seat(grader2), plain_image(project)
    boss.send("put", f"members/{grader2.pk}", {"role": role})
    boss.set(review_required=True)
    version = seat(grader).submit(image)
    boss.assign([image], [grader2], blind=True)
    before = second.get("images")
    comments = [{"text": "Careless", "x": None, "y": None}]
    boss.post(f"images/{image.pk}/versions/{version['id']}/return", comments=comments)

    assert second.get("images") == before
    assert (before["results"][0]["grader"], before["results"][0]["status"]) == (None, "queued")
    assert second.listed(grader=grader.pk) == second.listed(status="returned") == []
    assert second.listed(grader=grader2.pk) == second.listed(status="queued") == [image.pk]
    if role == "lead":
        logs = [{one["image"] for one in who.get("audit")["results"]} for who in (second, boss)]
        assert logs == [{None}, {None, image.name}]


@pytest.mark.parametrize("ending", ["submit", "skip"])
def test_the_second_grader_cannot_then_replace_the_first_grading(
    seat, image, lead, grader2, ending
):
    second, versions = seat(grader2), f"images/{image.pk}/versions"
    if ending == "submit":
        second.open(image).remove(1).submit()
    else:
        second.open(image).remove(1).sync()
        second.post(f"images/{image.pk}/skip", reason="Too dim")
    assert second.open(image).try_to_submit().status_code == 403
    blind, first = second.get(versions)
    assert (blind["point_count"], first["is_reference"]) == (11, True)
    for version in (blind, first):
        second.post(f"{versions}/{version['id']}/restore", key="mine", expect=403)

    seat(lead).assign([image], [grader2])
    second.post(f"{versions}/{blind['id']}/restore", key="mine", expect=403)
    assert second.open(image).remove(2).submit()["is_reference"]
    assert seat(lead).post(f"{versions}/{blind['id']}/restore", key="theirs")["is_reference"]


def test_a_withdrawn_grading_is_kept_and_can_be_taken_up_again(seat, image, lead, grader2):
    boss, tab = seat(lead), seat(grader2).open(image).remove(1).sync()
    boss.post("images/unassign", image_ids=ids([image]), blind=True)
    tab.remove(2).sync()
    kept = [
        (one["origin"], one["grading_pass"], one["point_count"], one["authors"][0]["username"])
        for one in boss.get(f"images/{image.pk}/versions")[:2]
    ]
    assert kept == [("set_aside", "blind", count, "grader2") for count in (10, 11)]
    assert boss.assign([image], [grader2], blind=True) == 1
    assert seat(grader2).submit(image)["point_count"] == 10


def test_nobody_grades_blind_against_their_own_marks(seat, image, lead, grader2):
    boss, versions = seat(lead), f"images/{image.pk}/versions"
    seat(grader2).open(image).remove(1).sync()
    assert boss.assign([image], [grader2], blind=True) == 1  # This withdraws the first request.
    boss.post(f"{versions}/{boss.get(versions)[0]['id']}/restore", key="theirs")
    assert seat(grader2).queue() == []
    assert boss.assign([image], [grader2], blind=True) == 0
