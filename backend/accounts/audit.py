"""The audit log. Requests are recorded by the middleware; anything else calls `record`."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest

from backend.accounts.models import AuditEntry, Project, User

DETAIL_LENGTH = 500
NOTE_KEY = "coneloop.audit_note"


def record(
    *,
    action: str,
    project: Project | None = None,
    user: User | None = None,
    detail: str = "",
    address: str = "",
) -> None:
    AuditEntry.objects.create(
        project=project, user=user, action=action, detail=detail[:DETAIL_LENGTH], address=address
    )


def note(request: HttpRequest, detail: str, *, project: Project | None = None) -> None:
    """Adds particulars to the entry that this request gets. They outlive an erasure."""
    request.META[NOTE_KEY] = {"detail": detail[:DETAIL_LENGTH]}
    if project:
        request.META[NOTE_KEY]["project_id"] = project.pk


def describe(changes: Mapping[str, Any]) -> str:
    def shown(value: Any) -> Any:
        if isinstance(value, Mapping):
            return f"({describe(value)})"
        if isinstance(value, bool):
            return "on" if value else "off"
        return "none" if value in (None, "") else value

    return ", ".join(f"{key.replace('_', ' ')}: {shown(new)}" for key, new in changes.items())


def address_of(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))[:64]
