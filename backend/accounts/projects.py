"""Making and changing projects."""

from django.db import IntegrityError, transaction

from backend.accounts.models import Membership, Project, Role, User
from backend.errors import ConflictError
from ml.errors import InputError

NAME_LENGTH = 200


def memberships_of(*, user: User) -> list[Membership]:
    """The user's memberships by project name, those of deleted projects included.

    An administrator leads every project, with memberships that are not stored.
    """
    if user.is_superuser:
        projects = Project.objects.order_by("name")
        return [Membership(project=project, user=user, role=Role.LEAD) for project in projects]
    return list(user.memberships.select_related("project").order_by("project__name"))


def may_create_projects(*, user: User) -> bool:
    """Whether the user may start a project: administrators and leads may.

    A lead can make accounts and fill the disk, so graders cannot make leads of themselves.
    """
    return user.is_superuser or user.memberships.filter(role=Role.LEAD).exists()


@transaction.atomic
def create_project(*, name: str, lead: User | None = None) -> Project:
    project = Project()
    rename_project(project=project, name=name)
    if lead:
        Membership.objects.create(project=project, user=lead, role=Role.LEAD)
    return project


def rename_project(*, project: Project, name: str) -> None:
    project.name = name.strip()
    if not 0 < len(project.name) <= NAME_LENGTH:
        raise InputError(f"A project needs a name of 1 to {NAME_LENGTH} characters.")
    try:
        with transaction.atomic():
            project.save(update_fields=["name"] if project.pk else None)
    except IntegrityError:
        raise ConflictError(
            f"The name {project.name} is taken, by a project in use or one deleted lately."
        ) from None


def lock_project(*, project: Project) -> None:
    """Locks the project until the transaction ends: others who change its queues or team wait."""
    list(Project.objects.select_for_update(no_key=True).filter(pk=project.pk).values("pk"))
