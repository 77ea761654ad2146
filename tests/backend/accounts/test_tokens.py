from backend.accounts.models import ApiToken
from tests.backend.accounts.conftest import script_of


def test_a_token_has_its_owners_rights_and_needs_no_csrf_token(api, project, grader):
    script = script_of(api(grader))
    script.handler.enforce_csrf_checks = True
    assert script.post(f"/api/projects/{project.pk}/queue/next").status_code == 200
    assert script.get(f"/api/projects/{project.pk}/team").status_code == 403


def test_the_secret_is_neither_stored_nor_shown_again(api, lead):
    browser = api(lead)
    script = script_of(browser)
    random_part = script.token["secret"].removeprefix("coneloop_")
    script.get("/api/me")
    (listed,) = browser.get("/api/me/tokens").json()
    assert listed["last_used_at"]
    assert random_part not in str([listed, *ApiToken.objects.values()])
    stored = {"Authorization": f"Bearer {ApiToken.objects.get().sha256}"}
    assert api().get("/api/me", headers=stored).status_code == 401


def test_only_its_owner_can_revoke_a_token_which_then_stops_at_once(api, lead, grader):
    script = script_of(api(grader))
    address = f"/api/me/tokens/{script.token['id']}"
    assert api(lead).delete(address).status_code == 404
    assert script.get("/api/me").status_code == 200
    assert api(grader).delete(address).status_code == 204
    assert script.get("/api/me").status_code == 401


def test_a_token_cannot_make_tokens_or_passwords(api, project, lead, grader):
    script, members = script_of(api(lead)), f"/api/projects/{project.pk}/members"
    for path in ("/api/me/tokens", "/api/me/password", f"{members}/{grader.pk}/password", members):
        assert script.post(path, {"username": "new", "role": "lead"}).status_code == 401
