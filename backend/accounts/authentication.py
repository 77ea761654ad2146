"""How a request shows who sent it."""

from drf_spectacular.authentication import SessionScheme
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request


class CookieAuthentication(SessionAuthentication):
    def authenticate_header(self, request: Request) -> str:
        # Without a challenge DRF answers 403, and a lapsed login would look like a lack of rights.
        return "Session"


class CookieScheme(SessionScheme):
    target_class = "backend.accounts.authentication.CookieAuthentication"
