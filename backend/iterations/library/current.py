"""Which model proposes points for which images.

One channel gets the project's choice for it, or else this release's starter. A pair gets the
project's choice for pairs, or else the two channels' models combined.
"""

from collections.abc import Callable, Iterable

from django.db import transaction

from backend.accounts.models import Project
from backend.accounts.projects import lock_project
from backend.imaging.channel_sets import PAIR, includes, modalities_in, readable
from backend.imaging.derived import starter_checksum
from backend.iterations.library.model_files import channels_read_by, store_model
from backend.iterations.models import CurrentModel, ModelOrigin, TrainedModel
from ml.detection.combined import combined_card
from ml.detection.starters import MODALITIES, starter_path
from ml.errors import InputError
from ml.samples import Modality


class CurrentModels:
    """A project's models. A starter or a combination joins its library when first asked for."""

    def __init__(self, project: Project, *, supposing: CurrentModel | None = None) -> None:
        """Reads the project's choices, with `supposing` as one more that is not saved yet."""
        self._project = project
        choices = [*project.current_models.select_related("model"), *filter(None, [supposing])]
        self._choices = {choice.channel_set: choice for choice in choices}
        self._library = self._read_library()

    def serving(self, channel_set: str, *, simulated: bool) -> TrainedModel | None:
        """The model for an image with these channels. None means the classical detector."""
        choice = self._choices.get(readable(channel_set))
        if choice and (simulated or not choice.simulated_only):
            return choice.model
        return self.default(channel_set, simulated=simulated)

    def default(self, channel_set: str, *, simulated: bool) -> TrainedModel | None:
        """The model that serves these channels unless the project has chosen one for them."""
        if readable(channel_set) != PAIR:
            return self.starter(modalities_in(readable(channel_set))[0])
        confocal, split = (self.serving(one, simulated=simulated) for one in modalities_in(PAIR))
        return self._combination(confocal, split) if confocal and split else confocal or split

    def starter(self, modality: Modality) -> TrainedModel | None:
        """The project's copy of this release's starter for one channel, if there is such a one."""
        path = starter_path(modality)
        checksum = starter_checksum(path) if modality in MODALITIES else None
        if checksum is None:
            return None

        def copied() -> TrainedModel:
            earlier = sum(
                one.origin == ModelOrigin.STARTER and channels_read_by(one) == modality
                for one in self._library
            )
            name = f"Starter {earlier + 1} ({modality})" if earlier else f"Starter ({modality})"
            return store_model(
                project=self._project, path=path, name=name, origin=ModelOrigin.STARTER
            )

        return self._found_or_added(lambda one: one.sha256 == checksum, copied)

    def _combination(self, confocal: TrainedModel, split: TrainedModel) -> TrainedModel:
        return self._found_or_added(
            lambda one: (one.confocal_part_id, one.split_part_id) == (confocal.pk, split.pk),
            lambda: TrainedModel(
                project=self._project,
                name=f"{confocal.name[:98]} + {split.name[:98]}",
                origin=ModelOrigin.COMBINED,
                card_json=combined_card(confocal.card, split.card).to_json(),
                confocal_part=confocal,
                split_part=split,
                ready=confocal.ready and split.ready,
            ),
        )

    def _found_or_added(
        self, is_wanted: Callable[[TrainedModel], bool], unsaved: Callable[[], TrainedModel]
    ) -> TrainedModel:
        if not any(map(is_wanted, self._library)):
            with transaction.atomic():
                lock_project(project=self._project)
                self._library = self._read_library()
                if not any(map(is_wanted, self._library)):
                    self._library.append(model := unsaved())
                    model.save()
        return next(filter(is_wanted, self._library))

    def _read_library(self) -> list[TrainedModel]:
        return list(TrainedModel.with_unfinished.filter(project=self._project).order_by("pk"))


def models_in_use(
    project: Project, present: Iterable[tuple[str, bool]] | None = None
) -> dict[str, TrainedModel | None]:
    """The model for each set of channels that the images have: the real images', if any are.

    A pair's two channels are listed too, since the default combines their models.
    `present` spares a pass over the images: each `channel_set` and `simulated` that they have.
    The starters and the default are added to the library too, to compare with and to go back to.
    """
    models, in_use = CurrentModels(project), {}
    if present is None:
        present = project.images.values_list("channel_set", "simulated").distinct()
    # Real images come last, and so have the last word.
    for channel_set, simulated in sorted(present, key=lambda row: (not row[1], row[0])):
        whole = readable(channel_set)
        for one in (*whole.split("+"), whole):
            models.default(one, simulated=simulated)
            in_use[one] = models.serving(one, simulated=simulated)
    return dict(sorted(in_use.items()))


def make_current(*, model: TrainedModel, channel_set: str, simulated_only: bool = False) -> None:
    """Makes a model serve these channels.

    Choosing the default forgets the choice, so that later starters and models apply again.
    """
    if not includes(channel_set, channels_read_by(model)):
        raise InputError(
            f"{model.name} reads {channels_read_by(model)}, which {channel_set} images do not have."
        )
    project = model.project
    is_built_in = model.origin in (ModelOrigin.STARTER, ModelOrigin.COMBINED)
    all_simulated = not project.images.filter(simulated=False).exists()
    if is_built_in and model == CurrentModels(project).default(
        channel_set, simulated=all_simulated
    ):
        project.current_models.filter(channel_set=channel_set).delete()
        return
    CurrentModel.objects.update_or_create(
        project=project,
        channel_set=channel_set,
        defaults={"model": model, "simulated_only": simulated_only},
    )
