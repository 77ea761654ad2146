from datetime import timedelta

import pytest
from django.db.models import F

from backend.accounts import throttle
from backend.accounts.models import PasswordAttempt, Role
from tests.backend.accounts.conftest import PASSWORD, sign_in, with_password
from tests.factories import make_member


@pytest.fixture(autouse=True)
def ada(project):
    return with_password(make_member(project, "Åda", Role.GRADER))


def test_signing_in_and_out():
    browser = sign_in("Åda").client
    assert browser.get("/api/me").json()["username"] == "Åda"
    copied = browser.cookies["sessionid"].value
    assert browser.post("/api/sign-out").status_code == 204
    browser.cookies["sessionid"] = copied
    assert browser.get("/api/me").status_code == 401


@pytest.mark.parametrize("typed", ["åDA", " Åda ", "A\u030ada"])
def test_a_name_may_be_typed_in_any_case_or_form(typed):
    assert sign_in(typed).status_code == 200


def test_a_wrong_password_and_an_unknown_name_get_the_same_answer():
    wrong, unknown = sign_in("Åda", "wrong"), sign_in("nobody")
    assert (wrong.status_code, wrong.json()) == (400, unknown.json())
    assert wrong.client.get("/api/me").status_code == 401


def test_after_five_wrong_passwords_even_the_right_one_waits_ten_minutes():
    assert [sign_in("Åda", "wrong").status_code for _ in range(5)] == [400] * 5
    refused = sign_in("ÅDA")
    assert refused.status_code == 429
    assert "Try again in 10 min" in refused.json()["detail"]
    assert 0 < int(refused["Retry-After"]) <= 600
    PasswordAttempt.objects.update(at=F("at") - timedelta(minutes=10))
    assert sign_in("Åda").status_code == 200


def test_wrong_passwords_at_one_computer_do_not_lock_out_another():
    for _ in range(8):
        sign_in("Åda", "wrong", address="192.0.2.1")
    assert sign_in("Åda", address="192.0.2.2").status_code == 200


def test_one_name_is_throttled_over_all_addresses():
    for number in range(throttle.MAX_PER_NAME):
        assert sign_in("Åda", "wrong", address=f"192.0.2.{number}").status_code == 400
    assert sign_in("Åda").status_code == 429


def test_one_address_is_throttled_over_all_names(monkeypatch):
    monkeypatch.setattr(throttle, "MAX_PER_ADDRESS", 3)
    assert [sign_in(f"name{number}").status_code for number in range(4)] == [400, 400, 400, 429]


def test_right_passwords_are_not_counted():
    assert {sign_in("Åda").status_code for _ in range(7)} == {200}


def change(browser, current, new="rods and cones"):
    body = {"current_password": current, "new_password": new}
    return browser.post("/api/me/password", body, format="json").status_code


def test_a_new_password_signs_out_the_other_browsers():
    here, elsewhere = sign_in("Åda").client, sign_in("Åda").client
    assert change(here, PASSWORD) == 204
    assert (here.get("/api/me").status_code, elsewhere.get("/api/me").status_code) == (200, 401)
    assert (sign_in("Åda").status_code, sign_in("Åda", "rods and cones").status_code) == (400, 200)


def test_changing_a_password_needs_the_current_one_and_is_throttled_too():
    browser = sign_in("Åda").client
    assert [change(browser, "wrong") for _ in range(6)] == [400] * 5 + [429]
