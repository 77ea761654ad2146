"""The first account is made through a link that only the server's console shows."""

from django.utils.crypto import salted_hmac

from backend.accounts.models import User


def needs_first_account() -> bool:
    return not User.objects.exists()


def setup_token() -> str:
    return salted_hmac("first-account", "", algorithm="sha256").hexdigest()[:32]
