"""A project's settings, and what follows from changing them."""

from django.db import transaction

from backend.accounts.models import Project
from backend.accounts.projects import lock_project, rename_project
from backend.grading.review import end_review
from backend.grading.second_graders import keep_second_grading_share


@transaction.atomic
def change_settings(
    *,
    project: Project,
    name: str | None = None,
    review_required: bool | None = None,
    masked_grading: bool | None = None,
    second_grading_share: float | None = None,
) -> None:
    """Changes the settings that are not None, and applies what follows from them."""
    lock_project(project=project)
    project.refresh_from_db()
    if name is not None:
        rename_project(project=project, name=name)
    if review_required is not None:
        project.review_required = review_required
    if masked_grading is not None:
        project.masked_grading = masked_grading
    if second_grading_share is not None:
        project.second_grading_share = second_grading_share
    project.save()
    if review_required is False:
        end_review(project=project)
    keep_second_grading_share(project=project)
