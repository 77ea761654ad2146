from backend.accounts.models import User
from backend.accounts.projects import create_project
from tests.backend.accounts.conftest import PASSWORD, script_of, sign_in, with_password
from tests.backend.seats import Seat, plain_image


def log(seat, path="audit"):
    """Oldest first."""
    entries = reversed(seat.get(path)["results"])
    return [(one["username"], one["action"], one["image"] or one["detail"]) for one in entries]


def test_changes_and_downloads_are_logged_with_who_made_them(seat, project, lead, grader):
    image = plain_image(project, name="left eye")
    seat(lead).set(masked_grading=True)
    seat(lead).assign([image], [grader])
    seat(grader).open(seat(grader).known(image)).add(50, 50).submit()
    script_of(seat(lead).client).get(f"/api/projects/{project.pk}/analysis/table")
    seat(lead).send("delete", f"members/{grader.pk}")
    assert log(seat(lead)) == [
        ("lead", "Changed the settings", "masked grading: on"),
        ("lead", "Assigned images", "1 image; to grader1"),
        ("grader1", "Submitted an image", "left eye"),
        ("lead", "Downloaded the table of metrics", ""),
        ("lead", "Removed a member", "grader1"),
    ]


def test_refusals_and_other_projects_stay_out_of_a_projects_log(seat, lead, grader):
    seat(grader).post("delete", confirm_name="Study", expect=403)
    Seat(lead, create_project(name="Other", lead=lead)).set(review_required=True)
    assert log(seat(lead)) == []


def test_the_labs_log_has_sign_ins_and_no_secret(seat, lead, grader):
    sign_in(with_password(grader).username, "wrong")
    sign_in(PASSWORD, "the name and the password, swapped")
    script_of(sign_in("grader1").client)
    seat(lead).post(f"members/{grader.pk}/password")
    assert log(seat(User.objects.create_user("root", is_superuser=True)), "/api/audit") == [
        (None, "Failed to sign in", "grader1"),
        (None, "Failed to sign in", ""),
        ("grader1", "Signed in", ""),
        ("grader1", "Made an API token", "A script"),
        ("lead", "Reset a password", "grader1"),
    ]
