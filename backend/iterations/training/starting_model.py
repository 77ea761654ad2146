"""The model that an iteration fine-tunes."""

from backend.imaging.channel_sets import includes, modalities_in
from backend.iterations.library.current import CurrentModels
from backend.iterations.library.model_files import channels_read_by
from backend.iterations.models import Iteration, ModelOrigin, TrainedModel


def starting_model(iteration: Iteration, *, simulated: bool) -> TrainedModel | None:
    """The current model, or else the nearest of the chosen architecture.

    Of a combination it is a part that the project has taught, and of two alike the split one.
    """
    if iteration.from_scratch:
        return None
    models = CurrentModels(iteration.project)
    current = models.serving(iteration.channel_set, simulated=simulated)
    parts = current.parts[::-1] if current else []
    if len(parts) > 1:
        parts = [one for one in parts if one.origin != ModelOrigin.STARTER]
    starters = map(models.starter, modalities_in(iteration.channel_set)[::-1])
    own = iteration.project.trained_models.filter(origin=ModelOrigin.TRAINED).order_by("-pk")
    fitting = [one for one in own if includes(iteration.channel_set, channels_read_by(one))]
    for model in (*parts, *fitting, *starters):
        if model and model.card.architecture == iteration.architecture:
            return model
    return None
