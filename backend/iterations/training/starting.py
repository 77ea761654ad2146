"""Starting an iteration."""

import hashlib
from collections.abc import Sequence
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from backend.accounts.models import Project, User
from backend.accounts.projects import lock_project
from backend.annotations.models import Proposal
from backend.errors import ConflictError
from backend.iterations.models import Iteration, TrainedModel, Use, UsedVersion
from backend.iterations.training.checkpoints import delete_checkpoints
from backend.iterations.training.recipes import Recipe, complete_recipe
from backend.jobs.services import start_job
from ml.errors import InputError
from ml.loop import DEFAULT_PERCENT
from ml.selection.strategies import DEFAULT_STRATEGY, Strategy

DEFAULT_RECIPE = Recipe()


def finished_iterations(project: Project) -> QuerySet[Iteration]:
    return project.iterations.exclude(finished_at=None).order_by("number")


def digest_of(version_ids: Sequence[int]) -> str:
    return hashlib.sha256(repr(sorted(version_ids)).encode()).hexdigest()


@transaction.atomic
def start_iteration(
    *,
    project: Project,
    user: User | None = None,
    recipe: Recipe = DEFAULT_RECIPE,
    from_scratch: bool = False,
    strategy: Strategy = DEFAULT_STRATEGY,
    share_percent: float = DEFAULT_PERCENT,
) -> Iteration:
    """Queues an iteration on the labels as they stand now, however long it waits for a worker."""
    if not 0 <= share_percent <= 100:
        raise InputError("The share to select must be between 0 and 100 percent.")
    lock_project(project=project)
    fields, version_ids = complete_recipe(project, recipe)
    fields |= {"from_scratch": from_scratch, "labels_digest": digest_of(version_ids)}
    job = start_job(
        project=project, kind="iteration", arguments={}, user=user, exclusive_key="iteration"
    )
    if same := finished_iterations(project).filter(**fields).last():
        raise ConflictError(
            f"There is nothing new to learn from: iteration {same.number} had these very labels "
            "and settings. Grade more training images first, or choose other settings."
        )
    discard_unfinished(project)
    last = finished_iterations(project).last()
    iteration = Iteration.objects.create(
        project=project,
        number=last.number + 1 if last else 1,
        job=job,
        started_by=user,
        strategy=strategy,
        share_percent=share_percent,
        labelled_images=len(version_ids),
        **fields,
    )
    UsedVersion.objects.bulk_create(
        UsedVersion(iteration=iteration, version_id=pk, use=Use.TRAINED) for pk in version_ids
    )
    return iteration


def discard_unfinished(project: Project) -> None:
    """Deletes an iteration that failed or was cancelled, with its hidden model and proposals."""
    for iteration in project.iterations.filter(finished_at=None):
        transaction.on_commit(partial(delete_checkpoints, iteration_id=iteration.pk), robust=True)
        iteration.delete()
    hidden = TrainedModel.with_unfinished.filter(project=project, ready=False)
    Proposal.with_unfinished.filter(model__in=hidden).only("pk").delete()
    for model in hidden:
        model.delete()
        if not TrainedModel.with_unfinished.filter(file=model.file.name).exists():
            transaction.on_commit(partial(model.file.delete, save=False), robust=True)
