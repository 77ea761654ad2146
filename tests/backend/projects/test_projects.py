from backend.accounts.models import User
from backend.accounts.projects import create_project


def names(seat):
    return [project["name"] for project in seat.get("/api/projects")]


def test_people_see_their_own_projects_and_administrators_all(seat, grader):
    create_project(name="Other")
    assert names(seat(grader)) == ["Study"]
    assert names(seat(User.objects.create_user("root", is_superuser=True))) == ["Other", "Study"]


def test_a_name_belongs_to_one_project(seat, lead):
    seat(lead).post("/api/projects", name=" Study ", expect=409)
    seat(lead).post("/api/projects", name="Other")
    seat(lead).send("patch", "", {"name": "Other", "masked_grading": True}, expect=409)
    assert names(seat(lead)) == ["Other", "Study"]
    assert not seat(lead).get("")["masked_grading"]


def test_settings_that_are_left_out_stay(seat, lead):
    seat(lead).set(review_required=True, second_grading_share=0.25)
    seat(lead).set(name="Renamed")
    for share in (1.5, -0.1, "nan"):
        seat(lead).send("patch", "", {"second_grading_share": share}, expect=400)
    shown = seat(lead).get("")
    assert (shown["name"], shown["review_required"]) == ("Renamed", True)
    assert shown["second_grading_share"] == 0.25
