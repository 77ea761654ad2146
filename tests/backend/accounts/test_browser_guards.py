"""What keeps other sites, and the next person at the computer, out."""

import pytest
from rest_framework.test import APIClient

from tests.backend.accounts.conftest import PASSWORD, with_password

TOKEN = "a" * 32


@pytest.fixture
def browser(db):
    client = APIClient(enforce_csrf_checks=True)
    client.default_format = "json"
    client.cookies["csrftoken"] = TOKEN
    return client


def test_a_change_needs_the_csrf_token_and_the_own_origin(browser, project, lead):
    browser.force_login(lead)

    def rename(**headers):
        return browser.patch(f"/api/projects/{project.pk}", {"name": "New"}, headers=headers)

    assert rename().status_code == 403
    assert rename(X_CSRFToken="b" * 32).status_code == 403
    assert rename(X_CSRFToken=TOKEN, Origin="https://elsewhere.example").status_code == 403
    project.refresh_from_db()
    assert project.name == "Study"
    assert rename(X_CSRFToken=TOKEN, Origin="http://testserver").status_code == 200


def test_signing_in_needs_the_csrf_token_too(browser, lead):
    body = {"username": with_password(lead).username, "password": PASSWORD}
    assert browser.post("/api/sign-in", body).status_code == 403
    response = browser.post("/api/sign-in", body, headers={"X-CSRFToken": TOKEN})
    cookie = response.cookies["sessionid"]
    assert (cookie["httponly"], cookie["samesite"]) == (True, "Lax")


@pytest.mark.parametrize("path", ["/api/health", "/api/me", "/api/nothing"])
def test_every_answer_has_a_strict_content_security_policy(api, path):
    response = api().get(path)
    parts = [part.split() for part in response["Content-Security-Policy"].split(";")]
    policy = {name: set(sources) for name, *sources in parts}
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == {"'none'"}
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == {"'self'"}
    assert set().union(*policy.values()) == {"'none'", "'self'", "blob:", "data:"}
    assert response["X-Content-Type-Options"] == "nosniff"


def test_a_request_for_another_host_name_is_refused(api):
    assert api().get("/api/setup", headers={"Host": "elsewhere.example"}).status_code == 400


def test_lists_of_names_stay_out_of_the_browsers_cache(api, project, lead):
    assert api(lead).get(f"/api/projects/{project.pk}/images")["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("[" * 100_000, 400, "nested too deeply"),
        ('{"username": ', 400, "JSON"),
        (" " * (2**20 + 1), 413, "1 MB"),
    ],
    ids=["deep", "cut", "long"],
)
def test_a_body_that_cannot_be_read_gets_a_clear_refusal(api, settings, body, status, cause):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    response = api().post("/api/sign-in", body, content_type="application/json")
    assert response.status_code == status
    assert cause in response.json()["detail"]
