"""API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from backend.accounts.models import ApiToken, User

# A script's every read would otherwise be a write.
LAST_USE_PRECISION = timedelta(minutes=1)


def issue_token(*, user: User, name: str) -> tuple[ApiToken, str]:
    secret = f"coneloop_{secrets.token_urlsafe(32)}"
    return user.api_tokens.create(name=name, sha256=_hashed(secret)), secret


def owner_of(*, secret: str) -> User | None:
    tokens = ApiToken.objects.filter(sha256=_hashed(secret))
    token = tokens.filter(user__is_active=True).select_related("user").first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
        tokens.update(last_used_at=now)
    return token.user


def _hashed(secret: str) -> str:
    # The secret is 256 random bits, so it needs no salt and no slow hash.
    return hashlib.sha256(secret.encode()).hexdigest()
