import pytest

from backend.accounts.models import User
from backend.accounts.users import setup_token
from tests.backend.accounts.conftest import PASSWORD


def set_up(client, **changes):
    body = {"token": setup_token(), "username": "ada", "password": PASSWORD}
    return client.post("/api/setup", body | changes)


def test_the_printed_link_makes_an_administrator_who_is_signed_in(api):
    client = api()
    assert client.get("/api/setup").json() == {"needs_first_account": True}
    assert set_up(client).status_code == 201
    assert client.get("/api/me").json()["is_superuser"]
    assert client.post("/api/projects", {"name": "First"}).json()["role"] == "lead"
    assert api().get("/api/setup").json() == {"needs_first_account": False}


def test_the_link_works_once(api):
    set_up(api())
    assert set_up(api(), username="bo").status_code == 409
    assert User.objects.count() == 1


def test_each_lab_has_its_own_link(api, settings):
    token = setup_token()
    settings.SECRET_KEY = "another lab's"
    assert set_up(api(), token=token).status_code == 400


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"token": "0" * 32}, "link is not whole"),
        ({"password": "short"}, "too short"),
        ({"password": "password"}, "too common"),
        ({"username": "ada l"}, "no spaces"),
    ],
)
def test_a_refusal_names_its_cause_and_makes_no_account(api, wrong, cause):
    response = set_up(api(), **wrong)
    assert (response.status_code, User.objects.count()) == (400, 0)
    assert cause in response.json()["detail"]
