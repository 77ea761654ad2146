import pytest

from backend.accounts.models import Role, User
from backend.accounts.projects import create_project
from tests.backend.accounts.conftest import PASSWORD, script_of, sign_in, with_password
from tests.backend.seats import Seat, plain_images
from tests.factories import make_member


def roles(seat):
    return {member["username"]: member["role"] for member in seat.get("members")}


@pytest.fixture
def other_lead(db):
    other = create_project(name="Other")
    return Seat(make_member(other, "other-lead", Role.LEAD), other)


def test_a_leads_password_serves_only_to_choose_ones_own(seat, lead):
    given = seat(lead).post("members", username="ada", role="grader")["password"]
    refused = sign_in("ada", given)
    assert (refused.status_code, refused.client.get("/api/me").status_code) == (409, 401)
    assert sign_in("ada", given, new_password=given).status_code == 400
    assert sign_in("ada", "wrong", new_password=PASSWORD).status_code == 400
    browser = sign_in("ada", given, new_password=PASSWORD).client
    assert [each["role"] for each in browser.get("/api/projects").json()] == ["grader"]
    assert (sign_in("ada", given).status_code, sign_in("ada").status_code) == (400, 200)


def test_a_namesake_is_not_let_in_by_mistake(seat, lead, other_lead):
    add = seat(lead).post
    add("members", username="Other-Lead", role="viewer", expect=409)
    add("members", username="other-leed", role="viewer", new_account=False, expect=400)
    assert roles(seat(lead)) == {"lead": "lead"}
    assert add("members", username="Other-Lead", role="viewer", new_account=False) == {
        "user_id": other_lead.user.pk,
        "username": "other-lead",
        "password": None,
    }
    add("members", username="other-lead", role="lead", new_account=False, expect=409)
    assert roles(seat(lead)) == {"lead": "lead", "other-lead": "viewer"}


def test_a_reset_ends_logins_tokens_and_the_lockout(seat, lead, grader):
    browser = sign_in(with_password(grader).username).client
    script = script_of(browser)
    for _ in range(5):
        sign_in("grader1", "forgotten")
    given = seat(lead).post(f"members/{grader.pk}/password")["password"]
    assert browser.get("/api/me").status_code == script.get("/api/me").status_code == 401
    assert sign_in("grader1").status_code == 400
    assert sign_in("grader1", given).status_code == 409
    assert sign_in("grader1", given, new_password="rods and cones").status_code == 200


@pytest.mark.parametrize("rights", ["member elsewhere", "of a deleted project", "administrator"])
def test_a_lead_cannot_take_over_an_account_with_rights_elsewhere(seat, lead, other_lead, rights):
    ada = with_password(User.objects.create_user("ada", is_superuser=rights == "administrator"))
    if rights != "administrator":
        make_member(other_lead.project, "ada", Role.VIEWER)
        # Being a grader there is not enough.
        make_member(other_lead.project, "lead", Role.GRADER)
    if rights == "of a deleted project":
        other_lead.post("delete", confirm_name="Other")
    seat(lead).post("members", username="ada", role="viewer", new_account=False)
    seat(lead).post(f"members/{ada.pk}/password", expect=403)
    assert not any(each["may_reset_password"] for each in seat(lead).get("team")["people"])
    assert sign_in("ada").status_code == 200


def test_an_account_whose_password_a_lead_knows_joins_no_project_of_others(seat, lead, other_lead):
    given = seat(lead).post("members", username="ada", role="grader")["password"]
    ada = {"username": "ada", "role": "grader", "new_account": False}
    assert "choose their own" in other_lead.post("members", **ada, expect=409)["detail"]
    Seat(lead, create_project(name="Own", lead=lead)).post("members", **ada)
    sign_in("ada", given, new_password=PASSWORD)
    other_lead.post("members", **ada)


def test_an_administrator_can_reset_any_members_password(seat, grader, other_lead):
    make_member(other_lead.project, "grader1", Role.LEAD)
    administrator = User.objects.create_user("root", is_superuser=True)
    assert seat(administrator).post(f"members/{grader.pk}/password")["password"]


def test_ones_own_password_cannot_be_reset_without_knowing_it(seat, lead):
    seat(lead).post(f"members/{lead.pk}/password", expect=403)


def test_a_project_keeps_a_lead(seat, lead, grader):
    own = f"members/{lead.pk}"
    seat(lead).send("put", own, {"role": "grader"}, expect=409)
    seat(lead).send("delete", own, expect=409)
    seat(lead).send("put", f"members/{grader.pk}", {"role": "lead"})
    seat(lead).send("delete", own)
    assert roles(seat(grader)) == {"grader1": "lead"}


@pytest.mark.parametrize("method", ["delete", "put"])
def test_who_stops_grading_leaves_their_work_and_passes_on_their_queue(
    seat, project, lead, grader, grader2, method
):
    done, *waiting = images = plain_images(project, 3)
    seat(lead).assign(images, [grader])
    leaving = seat(grader)
    leaving.submit(done)
    leaving.open(waiting[0]).add(50, 50).sync()
    seat(lead).send(method, f"members/{grader.pk}", {"role": "viewer"})
    leaving.post("queue/next", expect=404 if method == "delete" else 403)
    assert seat(grader2).queue() == [image.pk for image in waiting]
    assert (50, 50) in seat(grader2).open(waiting[0]).positions
    (version,) = seat(lead).get(f"images/{done.pk}/versions")
    assert version["authors"][0]["username"] == "grader1"
