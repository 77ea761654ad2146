"""The first account is made through a link that only the server's console shows."""

from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from backend.accounts.models import User
from backend.accounts.users import create_user
from backend.errors import ConflictError
from ml.errors import InputError


def needs_first_account() -> bool:
    return not User.objects.exists()


def setup_token() -> str:
    return salted_hmac("first-account", "", algorithm="sha256").hexdigest()[:32]


@transaction.atomic
def create_first_account(*, token: str, username: str, password: str) -> User:
    if not needs_first_account():
        raise ConflictError("The first account has been made already. Sign in with it.")
    if not constant_time_compare(token, setup_token()):
        raise InputError("This link is not whole. Copy it again from where Coneloop was started.")
    return create_user(username=username, password=password, administrator=True)
