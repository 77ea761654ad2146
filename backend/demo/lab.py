"""The demo's accounts and projects."""

from django.db import transaction
from django.utils.crypto import salted_hmac

from backend.accounts.models import Project, User
from backend.accounts.users import create_user
from backend.demo.projects import build_demo
from ml.errors import InputError

LEAD = "demo-lead"
GRADERS = ("demo-grader1", "demo-grader2")


def prepare_demo() -> dict[str, str]:
    """Builds the demo unless it is there, and returns each account's password."""
    # Derived from the folder's secret key: never the same in two demos, and the same at each start.
    passwords = {
        name: salted_hmac("demo", name, algorithm="sha256").hexdigest()[:14]
        for name in (LEAD, *GRADERS)
    }
    if not User.objects.filter(username=LEAD).exists():
        if User.objects.exists() or Project.objects.exists():
            raise InputError(
                "CONELOOP_DATA or DATABASE_URL points at a lab that is in use, and the demo must "
                "not add accounts to it. Unset them, or choose an empty folder."
            )
        with transaction.atomic():
            lead, *graders = (
                create_user(username=name, password=password, administrator=name == LEAD)
                for name, password in passwords.items()
            )
            build_demo(lead=lead, graders=graders)
    return passwords
