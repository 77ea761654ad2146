"""The audit log. Requests are recorded by the middleware; anything else calls `record`."""

from rest_framework.request import Request

from backend.accounts.models import AuditEntry, Project, User

DETAIL_LENGTH = 500
NOTE_KEY = "coneloop.audit_note"


def record(
    *, action: str, project: Project | None = None, user: User | None = None, detail: str = ""
) -> None:
    AuditEntry.objects.create(
        project=project, user=user, action=action, detail=detail[:DETAIL_LENGTH]
    )


def note(request: Request, detail: str) -> None:
    """Adds particulars to the entry that this request gets. Never an image's or subject's name."""
    request.META[NOTE_KEY] = detail[:DETAIL_LENGTH]
