"""A lead's choices for a training run, checked and completed with defaults."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count

from backend.accounts.models import Project
from backend.errors import ConflictError
from backend.imaging.channel_sets import READABLE_SETS, readable
from backend.imaging.models import Split
from backend.iterations.labels import checked_images, images_in, reference_ids
from backend.iterations.models import UsedVersion
from ml.detection.recipes import DEFAULT_ARCHITECTURE, resolve
from ml.samples import Modality

MAX_SEED = 2**31 - 1
MAX_STEPS = 1_000_000


@dataclass(frozen=True)
class Recipe:
    # By default, the first of `trainable_sets`.
    channel_set: str | None = None
    architecture: str = DEFAULT_ARCHITECTURE
    preset: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    steps: int | None = None


@dataclass(frozen=True)
class TrainableSet:
    channel_set: str
    images: int
    new_images: int


def trainable_sets(project: Project) -> list[TrainableSet]:
    """The sets of channels that have checked training images, the default first.

    The images' own sets lead, and of those the ones with most to learn from.
    """
    checked = images_in(project, Split.TRAIN).exclude(reference=None)
    own = Counter[str]()
    for channel_set, count in checked.values_list("channel_set").annotate(Count("pk")):
        own[readable(channel_set)] += count
    sets = []
    for channel_set in READABLE_SETS:
        images = checked_images(project, Split.TRAIN, channel_set)
        learned = UsedVersion.objects.filter(
            iteration__project=project,
            iteration__channel_set=channel_set,
            iteration__finished_at__isnull=False,
        )
        new = images.exclude(reference__in=learned.values("version"))
        if (own[channel_set] or channel_set != Modality.DARK_FIELD) and (count := images.count()):
            sets.append(TrainableSet(channel_set, count, new.count()))
    return sorted(
        sets, key=lambda one: (not own[one.channel_set], not one.new_images, -own[one.channel_set])
    )


def complete_recipe(project: Project, recipe: Recipe) -> tuple[dict[str, Any], list[int]]:
    """The fields of a `TrainingRun`, and the ids of the versions that it may learn from."""
    preset, options = resolve(recipe.architecture, recipe.preset, recipe.options)
    sets = trainable_sets(project)
    if not sets:
        raise ConflictError(
            "There is nothing to learn from yet: no training image has checked points. "
            "Grade some from the queue, or import labels."
        )
    channel_set = recipe.channel_set or sets[0].channel_set
    version_ids = reference_ids(checked_images(project, Split.TRAIN, channel_set))
    if not version_ids:
        raise ConflictError(f"No training image with {channel_set} has checked points yet.")
    fields = {
        "channel_set": channel_set,
        "architecture": recipe.architecture,
        "preset": preset,
        "options": options,
        "seed": recipe.seed,
        "steps": recipe.steps,
    }
    return fields, version_ids
