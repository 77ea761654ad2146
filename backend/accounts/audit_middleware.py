"""Every change and every download is logged here, so that no route can forget to."""

import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from rest_framework.permissions import SAFE_METHODS

from backend.accounts.audit import NOTE_KEY, address_of
from backend.accounts.audit_actions import ACTIONS, UNLOGGED
from backend.accounts.models import AuditEntry

PROJECT_PREFIX = "/api/projects/{project_id}"
TARGETS = ("project_id", "image_id", "subject_id")


def route_key(method: str, path: str) -> str:
    """As the table of actions spells a path of the schema."""
    return f"{method} {path.replace(PROJECT_PREFIX, '~')}"


class AuditMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        is_download = response.get("Content-Disposition", "").startswith("attachment")
        matters = is_download or request.method not in SAFE_METHODS
        if not (matters and response.status_code < 300 and (match := request.resolver_match)):
            return response
        key = route_key(str(request.method), "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", match.route))
        if key not in UNLOGGED:
            targets = {name: match.kwargs.get(name) for name in TARGETS}
            others = [
                f"{name.removesuffix('_id').replace('_', ' ')} {value}"
                for name, value in match.kwargs.items()
                if name not in TARGETS and isinstance(value, int)
            ]
            AuditEntry.objects.create(
                user_id=request.user.pk,
                action=ACTIONS.get(key, key),
                address=address_of(request),
                **targets | {"detail": ", ".join(others)} | request.META.get(NOTE_KEY, {}),
            )
        return response
