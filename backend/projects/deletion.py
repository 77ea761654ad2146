"""Deleting images and projects, which can be undone for 30 days."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import Project, User
from backend.accounts.projects import lock_project
from backend.errors import ConflictError
from backend.imaging.models import Image, undo_limit
from backend.iterations.proposing.cold_start import prepare_images
from backend.jobs.models import ACTIVE
from backend.jobs.services import cancel_job
from ml.errors import InputError


def restorable_images(*, project: Project) -> QuerySet[Image]:
    return Image.with_deleted.filter(project=project, deleted_at__gt=undo_limit())


@transaction.atomic
def delete_images(*, images: QuerySet[Image], confirmed_count: int) -> int:
    """Deletes images, and returns how many.

    The count guards against a filter that has come to match more than the lead saw.
    """
    image_ids = list(images.values_list("pk", flat=True))
    if len(image_ids) != confirmed_count:
        raise ConflictError(
            f"Nothing was deleted: you confirmed {confirmed_count} images, "
            f"but the selection now holds {len(image_ids)}."
        )
    return Image.objects.filter(pk__in=image_ids).update(deleted_at=timezone.now())


@transaction.atomic
def restore_images(*, project: Project, images: QuerySet[Image], user: User) -> int:
    lock_project(project=project)
    if restored := images.update(deleted_at=None):
        prepare_images(project=project, user=user)
    return restored


@transaction.atomic
def delete_project(*, project: Project, confirmed_name: str) -> None:
    if confirmed_name != project.name:
        raise InputError("To delete the project, type its name exactly.")
    for job in project.jobs.filter(state__in=ACTIVE):
        cancel_job(job=job)
    project.deleted_at = timezone.now()
    project.save(update_fields=["deleted_at"])


def restore_project(*, project: Project) -> None:
    project.deleted_at = None
    project.save(update_fields=["deleted_at"])
