"""How a request shows who sent it."""

from drf_spectacular.authentication import SessionScheme, TokenScheme
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from backend.accounts.models import User
from backend.accounts.tokens import owner_of


class CookieAuthentication(authentication.SessionAuthentication):
    def authenticate_header(self, request: Request) -> str:
        # Without a challenge DRF answers 403, and a lapsed login would look like a lack of rights.
        return "Session"


class CookieScheme(SessionScheme):
    target_class = "backend.accounts.authentication.CookieAuthentication"


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = owner_of(secret=key)
        if user is None:
            raise AuthenticationFailed("This API token is unknown. It may have been revoked.")
        return user, None


class BearerScheme(TokenScheme):
    target_class = "backend.accounts.authentication.TokenAuthentication"
