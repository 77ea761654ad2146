"""Limits on guessing passwords. They are kept in the database, so all web processes share them."""

import math
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac
from rest_framework.exceptions import Throttled

from backend.accounts.models import PasswordAttempt
from ml.names import name_key

WINDOW = timedelta(minutes=10)
# Each is wider than the last, so that one person's guessing seldom locks another out.
MAX_PER_NAME_AND_ADDRESS = 5
MAX_PER_NAME = 20
MAX_PER_ADDRESS = 100


def count_attempt(*, username: str, address: str) -> None:
    """Counts an attempt at a password, and refuses it if there have been too many.

    Call it before the password is checked, so that guesses sent at once cannot slip through.
    """
    now, name_hash = timezone.now(), _hashed(username)
    PasswordAttempt.objects.filter(at__lt=now - WINDOW).delete()
    attempt = PasswordAttempt.objects.create(name_hash=name_hash, address=address)
    others = PasswordAttempt.objects.exclude(pk=attempt.pk).order_by("-at")
    for attempts, limit in (
        (others.filter(name_hash=name_hash, address=address), MAX_PER_NAME_AND_ADDRESS),
        (others.filter(name_hash=name_hash), MAX_PER_NAME),
        (others.filter(address=address), MAX_PER_ADDRESS),
    ):
        if oldest := attempts[limit - 1 :].first():
            attempt.delete()
            wait_s = math.ceil((oldest.at + WINDOW - now).total_seconds())
            refusal = Throttled(
                detail=f"Too many wrong passwords. Try again in {math.ceil(wait_s / 60)} min, "
                "or ask a lead to reset yours."
            )
            refusal.wait = wait_s  # type: ignore[attr-defined]
            raise refusal


def forget_attempts(*, username: str) -> None:
    PasswordAttempt.objects.filter(name_hash=_hashed(username)).delete()


def _hashed(username: str) -> str:
    return salted_hmac("password-attempt", name_key(username), algorithm="sha256").hexdigest()
