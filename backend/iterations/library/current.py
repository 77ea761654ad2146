"""Which model proposes points for which images."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db import transaction

from backend.accounts.models import Project
from backend.accounts.projects import lock_project
from backend.imaging.channel_sets import includes, modalities_in, readable
from backend.iterations.library.model_files import channels_read_by, store_model
from backend.iterations.models import CurrentModel, ModelOrigin, TrainedModel
from ml.detection.starters import starter_for
from ml.errors import InputError


@dataclass(frozen=True)
class CurrentModels:
    choices: list[CurrentModel]
    starters: dict[str, TrainedModel]

    def serving(self, channel_set: str, *, simulated: bool) -> TrainedModel | None:
        """The project's model that reads most of these channels, else a starter, else none."""
        fitting = [
            choice
            for choice in self.choices
            if includes(readable(channel_set), choice.channel_set)
            and (simulated or not choice.simulated_only)
        ]
        if not fitting:
            path = _starter_path(channel_set)
            return self.starters.get(_starter_name(path)) if path else None
        # Of two single channels, split detection wins: it shows dark cones, and no rods.
        return max(fitting, key=lambda one: (one.channel_set.count("+"), one.channel_set)).model


def current_models(project: Project) -> CurrentModels:
    starters = project.trained_models.filter(origin=ModelOrigin.STARTER)
    return CurrentModels(
        list(project.current_models.select_related("model")),
        {starter.name: starter for starter in starters},
    )


def models_in_use(project: Project, channel_sets: Iterable[str]) -> list[dict[str, Any]]:
    models = current_models(project)
    serving = {
        one: models.serving(one, simulated=project.simulated) for one in sorted(channel_sets)
    }
    return [{"channel_set": one, "model": model and model.pk} for one, model in serving.items()]


def channel_sets_of(project: Project) -> list[str]:
    present = project.images.values_list("channel_set", flat=True).distinct()
    return sorted({readable(one) for one in present})


def adopt_starter(*, project: Project, channel_set: str) -> TrainedModel | None:
    """The project's copy of the starter model for these channels, made if there is none yet."""
    path = _starter_path(channel_set)
    if path is None:
        return None
    name = _starter_name(path)
    adopted = project.trained_models.filter(origin=ModelOrigin.STARTER, name=name)
    if not adopted.exists():
        model = store_model(project=project, path=path, name=name, origin=ModelOrigin.STARTER)
        with transaction.atomic():
            lock_project(project=project)
            if not adopted.exists():
                model.save()
    return adopted.get()


def models_for_work(project: Project) -> CurrentModels:
    """The current models, with a starter for every set of channels that the images have."""
    for channel_set in channel_sets_of(project):
        adopt_starter(project=project, channel_set=channel_set)
    return current_models(project)


def make_current(*, model: TrainedModel, channel_set: str, simulated_only: bool = False) -> None:
    if not includes(channel_set, channels_read_by(model)):
        raise InputError(
            f"{model.name} reads {channels_read_by(model)}, which {channel_set} images do not have."
        )
    CurrentModel.objects.update_or_create(
        project=model.project,
        channel_set=channel_set,
        defaults={"model": model, "simulated_only": simulated_only},
    )


def _starter_path(channel_set: str) -> Path | None:
    path = starter_for(modalities_in(channel_set))
    return path if path and path.exists() else None


def _starter_name(path: Path) -> str:
    return f"Starter ({path.stem})"
