import pytest
from rest_framework.test import APIClient

PASSWORD = "a mosaic of cones"


@pytest.fixture(autouse=True)
def _quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def with_password(user):
    user.set_password(PASSWORD)
    user.save()
    return user


def sign_in(username, password=PASSWORD, *, address="127.0.0.1", **more):
    """The answer. Its `client` is the browser that asked."""
    body = {"username": username, "password": password, **more}
    return APIClient().post("/api/sign-in", body, format="json", REMOTE_ADDR=address)


def script_of(client):
    """A client with a new API token of whoever is signed in, and no cookie."""
    issued = client.post("/api/me/tokens", {"name": "A script"}, format="json").json()
    script = APIClient(headers={"Authorization": f"Bearer {issued['secret']}"})
    script.default_format, script.token = "json", issued
    return script
