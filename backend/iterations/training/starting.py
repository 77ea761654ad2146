"""Starting an iteration."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from backend.accounts.models import Project, User
from backend.accounts.projects import lock_project
from backend.annotations.models import Proposal
from backend.errors import ConflictError
from backend.iterations.models import Iteration, TrainedModel, Use, UsedVersion
from backend.iterations.training.checkpoints import delete_checkpoints
from backend.iterations.training.recipes import Recipe, complete_recipe
from backend.iterations.training.starting_model import starting_model
from backend.jobs.services import start_job
from ml.errors import InputError
from ml.loop import DEFAULT_PERCENT
from ml.selection.strategies import DEFAULT_STRATEGY, Strategy

DEFAULT_RECIPE = Recipe()


def finished_iterations(project: Project) -> QuerySet[Iteration]:
    return project.iterations.exclude(finished_at=None).order_by("number")


def digest_of(project: Project, version_ids: Sequence[int]) -> str:
    """Names the labels, and any change to their images' channels."""
    mended, wanted = project.images.filter(channel_changes__gt=0).order_by("pk"), {*version_ids}
    changes = [
        row for row in mended.values_list("reference", "channel_changes") if row[0] in wanted
    ]
    return hashlib.sha256(repr([*sorted(version_ids), *changes]).encode()).hexdigest()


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
    fields |= {
        "from_scratch": from_scratch,
        "labels_digest": digest_of(project, version_ids),
        "strategy": strategy,
        "share_percent": share_percent,
    }
    job = start_job(
        project=project, kind="iteration", arguments={}, user=user, exclusive_key="iteration"
    )
    if same := _repeated(project, fields):
        raise ConflictError(
            f"There is nothing new to learn from: iteration {same.number} had these very labels, "
            "settings and model. Grade more training images first, or change one of the others."
        )
    discard_unfinished(project)
    last = finished_iterations(project).last()
    iteration = Iteration.objects.create(
        project=project,
        number=last.number + 1 if last else 1,
        job=job,
        started_by=user,
        labelled_images=len(version_ids),
        **fields,
    )
    UsedVersion.objects.bulk_create(
        UsedVersion(iteration=iteration, version_id=pk, use=Use.TRAINED) for pk in version_ids
    )
    return iteration


def _repeated(project: Project, fields: Mapping[str, Any]) -> Iteration | None:
    """The iteration that had the same labels and settings, and started from the same model.

    One that put that model to work counts too. If a lead chose the model instead, that is new.
    """
    alike = finished_iterations(project).filter(**fields)
    if (last := alike.last()) is None or last.from_scratch:
        return last
    is_real = last.used_versions.filter(version__image__simulated=False).exists()
    start = starting_model(last, simulated=not is_real)
    return alike.filter(Q(parent=start) | Q(model=start, took_over=True)).last()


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
