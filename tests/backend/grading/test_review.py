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


def test_a_masked_grader_gets_the_coded_name(tab, project, image, grader):
    project.masked_grading = True
    project.save()
    assert tab(grader).submit()["image_name"] == image.masked_name
