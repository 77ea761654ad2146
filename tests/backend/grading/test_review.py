import pytest

from backend.annotations.models import GradingPass
from backend.grading.models import Assignment
from backend.grading.review import end_review
from tests.backend.annotations.tabs import image_url

PINNED = {"text": "A rod, <b>not</b> a cone", "x": 20.0, "y": 20.0}


@pytest.fixture(autouse=True)
def _review_is_on(project):
    project.review_required = True
    project.save()


@pytest.fixture
def decide(api, image, lead):
    def post(version, decision, user=lead, **body):
        return api(user).post(f"{image_url(image)}/versions/{version['id']}/{decision}", body)

    return post


def standing(image):
    image.refresh_from_db()
    return image.status, image.reference_id


def waiting(client, project):
    return [v["id"] for v in client.get(f"/api/projects/{project.pk}/review").json()["oldest"]]


def test_only_a_leads_approval_makes_a_version_the_reference(
    tab, api, decide, project, image, lead, grader
):
    version = tab(grader).submit()
    assert standing(image) == ("in_review", None)
    assert waiting(api(lead), project) == [version["id"]]
    assert decide(version, "approve", grader).status_code == 403

    assert decide(version, "approve").json()["reviewer"] == "lead"
    assert standing(image) == ("checked", version["id"])
    assert waiting(api(lead), project) == []


def test_an_approved_version_changes_only_through_a_new_approved_one(tab, decide, image, grader):
    opened = tab(grader)
    approved = opened.submit()
    decide(approved, "approve")
    assert decide(approved, "return", comments=[PINNED]).status_code == 409

    newer = opened.remove(1).submit()
    assert standing(image) == ("in_review", approved["id"])
    decide(newer, "return", comments=[PINNED])
    assert standing(image) == ("returned", approved["id"])
    decide(newer, "restore", grader, key="round the reviewer")
    assert standing(image) == ("in_review", approved["id"])


def test_a_returned_image_goes_back_to_its_grader_with_its_comments(
    tab, api, decide, image, grader, grader2
):
    comments = [PINNED, {"text": "Check the edges", "x": None, "y": None}]
    decide(tab(grader2).remove(1).submit(), "return", comments=comments)

    assert standing(image) == ("returned", None)
    assert image.assignments.get(done_at=None).grader == grader2
    (version,) = api(grader2).get(f"{image_url(image)}/versions").json()
    assert version["comments"] == comments


@pytest.mark.parametrize(
    "comments", [[], [PINNED | {"text": " "}], [PINNED | {"x": 900}], [PINNED | {"y": None}]]
)
def test_a_return_needs_a_comment_that_makes_sense(tab, decide, image, grader, comments):
    assert decide(tab(grader).submit(), "return", comments=comments).status_code == 400
    assert standing(image) == ("in_review", None)


def test_a_version_that_has_been_overtaken_cannot_be_approved(tab, decide, grader):
    opened = tab(grader)
    older = opened.submit()
    opened.remove(1).submit()
    assert decide(older, "approve").status_code == 409


def test_switching_review_off_accepts_what_was_waiting(tab, project, image, grader):
    version = tab(grader).submit()
    end_review(project=project)
    assert standing(image) == ("checked", version["id"])


def test_a_lead_who_owes_a_blind_grading_is_not_shown_the_image_for_review(
    tab, api, project, image, lead, grader
):
    tab(grader).submit()
    Assignment.objects.create(image=image, grader=lead, grading_pass=GradingPass.BLIND)
    assert waiting(api(lead), project) == []


def test_a_masked_grader_gets_the_coded_name(tab, seat, project, image, grader):
    project.masked_grading = True
    project.save()
    assert tab(grader, seat(grader).known(image)).submit()["image_name"] == image.masked_name


def path_of(version):
    return f"images/{version['image']}/versions/{version['id']}"


def new_to_review(seat, version, since="review"):
    """What was added and removed, since which version, and each author's corrections."""
    found = seat.get(f"{path_of(version)}/comparison", since=since)
    authors = seat.get(f"{path_of(version)}/review")["authors"]
    shares = {one["username"]: one["corrections"] for one in authors}
    return len(found["added"]), len(found["removed"]), found["number_before"], shares


def test_review_shows_every_change_that_no_lead_has_seen(
    tab, seat, decide, image, lead, grader, grader2
):
    boss = seat(lead)
    tab(grader).remove(1).remove(2).remove(3).submit()
    second = tab(grader2).add(100, 100).submit()
    assert new_to_review(boss, second) == (1, 3, None, {"grader1": 3, "grader2": 1})

    decide(second, "return", comments=[PINNED])
    tab(grader).remove(4).submit()
    mend = tab(grader).remove(5).submit()
    assert new_to_review(boss, mend) == (0, 2, 2, {"grader1": 2})
    assert new_to_review(boss, mend, since="reference")[:3] == (1, 5, None)
    (returned,) = boss.get(f"{path_of(mend)}/review")["returned"]
    assert returned["comments"] == [PINNED]

    decide(mend, "approve")
    later = tab(grader2).remove(6).edit(kinds=["cone", "rod"]).submit()
    assert new_to_review(boss, later, since="reference") == (0, 1, 4, {"grader2": 1})
    assert boss.get(f"{path_of(later)}/comparison", since="review")["kinds_before"] == ["cone"]
    assert boss.get(f"{path_of(later)}/review")["returned"] == []


def test_a_second_submit_takes_neither_the_authorship_nor_the_return(
    tab, seat, decide, image, lead, grader, grader2
):
    seat(lead).assign([image], [grader])
    onlooker = tab(grader2)
    first = tab(grader).submit()
    assert onlooker.submit() == first
    second = onlooker.add(100, 100).submit()
    assert (first["submitted_by"], second["submitted_by"]) == ("grader1", "grader2")
    assert seat(lead).get(f"images/{image.pk}")["grader"] == "grader1"
    decide(second, "return", comments=[PINNED])
    assert (seat(grader).queue(), seat(grader2).queue()) == ([image.pk], [])
    assert onlooker.sync().try_to_submit().status_code == 409
    decide(onlooker.remove(1).submit(), "return", comments=[PINNED])
    assert seat(grader).queue() == [image.pk]
    # Its own grader may submit a returned image as it is, which says that it was right.
    assert tab(grader).submit()["number"] == 4


def test_work_that_a_colleague_submits_is_returned_to_who_did_it(
    tab, seat, decide, image, grader, grader2
):
    tab(grader).remove(1).sync()
    decide(tab(grader2).submit(), "return", comments=[PINNED])
    assert seat(grader).queue() == [image.pk]


def test_nobody_submits_a_colleagues_edit_that_they_have_not_seen(tab, lead, grader):
    opened = tab(lead)
    tab(grader).remove(1).sync()
    refusal = opened.try_to_submit()
    assert (refusal.status_code, "grader1" in refusal.json()["detail"]) == (409, True)
    assert opened.submit()["removed"] == 1


def test_an_approval_is_undone_until_a_newer_version_comes(tab, seat, decide, image, lead, grader):
    older = tab(grader).submit()
    decide(older, "approve")
    newer = tab(grader).remove(1).submit()
    assert [decide(one, "unapprove").status_code for one in (older, newer)] == [409, 409]
    decide(newer, "approve")
    assert decide(newer, "unapprove").json()["reviewer"] is None
    assert standing(image) == ("in_review", older["id"])
    assert decide(newer, "unapprove").status_code == 409
    decide(newer, "approve")
    seat(lead).set(review_required=False)
    assert decide(newer, "unapprove").status_code == 409


def test_a_leads_own_version_does_not_wait_for_them(tab, decide, image, lead, grader):
    graders = tab(grader).submit()
    assert tab(lead).submit()["id"] == graders["id"]
    assert standing(image) == ("checked", graders["id"])
    tab(grader).remove(1).submit()
    corrected = tab(lead).remove(2).submit()
    assert (corrected["review"], corrected["reviewer"]) == ("approved", "lead")
    assert standing(image) == ("checked", corrected["id"])
    restored = decide(graders, "restore", key="back").json()
    assert standing(image) == ("checked", restored["id"])


def test_a_restore_does_not_replace_a_version_that_was_not_seen(tab, decide, grader):
    first = tab(grader).submit()
    tab(grader).remove(1).submit()
    tab(grader).remove(2).submit()
    assert decide(first, "restore", key="stale", newest_seen=2).status_code == 409
    for _ in range(2):
        assert decide(first, "restore", key="once", newest_seen=3).json()["number"] == 4
