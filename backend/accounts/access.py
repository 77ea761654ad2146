"""Roles, enforced for every route below /api/projects/{project_id}."""

from typing import Any, ClassVar, cast

from django.shortcuts import get_object_or_404
from rest_framework.exceptions import MethodNotAllowed, NotFound, PermissionDenied
from rest_framework.request import Request
from rest_framework.views import APIView

from backend.accounts.models import Membership, Project, Role, User


def membership_of(*, user: User, project_id: int) -> Membership:
    """To someone outside it, a project does not exist."""
    if user.is_superuser:
        project = get_object_or_404(Project, pk=project_id, deleted_at=None)
        return Membership(project=project, user=user, role=Role.LEAD)
    memberships = user.memberships.select_related("project")
    membership = memberships.filter(project_id=project_id, project__deleted_at=None).first()
    if membership is None:
        raise NotFound("There is no such project, or you are not one of its members.")
    return membership


class ProjectView(APIView):
    """`roles` gives the least role for each method. A method that it leaves out is refused."""

    roles: ClassVar[dict[str, Role]] = {}
    user: User
    project: Project
    membership: Membership

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.user = cast(User, request.user)
        self.membership = membership_of(user=self.user, project_id=kwargs["project_id"])
        self.project = self.membership.project
        method = "GET" if request.method == "HEAD" else str(request.method)
        if method not in self.roles:
            raise MethodNotAllowed(method)
        if not self.membership.is_at_least(self.roles[method]):
            raise PermissionDenied(f"This needs the {self.roles[method].value} role.")
