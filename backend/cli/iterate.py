"""coneloop iterate"""

from collections.abc import Iterator
from typing import Any

import click

from backend.accounts import audit
from backend.accounts.models import Project
from backend.analysis.dashboard.summaries import overlap_rows, score_rows
from backend.cli.following import follow_job
from backend.imaging.channel_sets import READABLE_SETS
from backend.imaging.eccentricity import ALL
from backend.iterations.models import Iteration
from backend.iterations.training.recipes import MAX_SEED, MAX_STEPS, Recipe
from backend.iterations.training.starting import start_iteration
from ml.detection.recipes import ARCHITECTURES, DEFAULT_ARCHITECTURE
from ml.errors import InputError
from ml.loop import DEFAULT_PERCENT
from ml.selection.strategies import DEFAULT_STRATEGY, Strategy

_PRESETS = "; ".join(f"{name}: {', '.join(one.presets)}" for name, one in ARCHITECTURES.items())
_OPTIONS = ", ".join(
    f"{name}={'|'.join(option.choices)}"
    for architecture in ARCHITECTURES.values()
    for name, option in architecture.options.items()
)


@click.command(context_settings={"show_default": True})
@click.option("--project", "name", required=True, metavar="NAME", help="The project's name.")
@click.option(
    "--arch", "architecture", type=click.Choice(list(ARCHITECTURES)), default=DEFAULT_ARCHITECTURE
)
@click.option("--preset", help=f"How to train ({_PRESETS}). The first is the default.")
@click.option("--option", "options", multiple=True, metavar="NAME=VALUE", help=_OPTIONS)
@click.option(
    "--channels",
    "channel_set",
    type=click.Choice(READABLE_SETS),
    help="What the model reads. By default, what the checked images have.",
)
@click.option("--from-scratch", is_flag=True, help="Do not fine-tune an earlier model.")
@click.option(
    "--strategy",
    type=click.Choice([one.value for one in Strategy]),
    default=DEFAULT_STRATEGY.value,
    help="How to choose the next images.",
)
@click.option(
    "--share",
    type=click.FloatRange(0, 100),
    default=DEFAULT_PERCENT,
    help="The percentage of the project's images to select.",
)
@click.option("--seed", type=click.IntRange(0, MAX_SEED), default=0)
@click.option("--steps", type=click.IntRange(1, MAX_STEPS), help="Overrides the preset's length.")
def command(
    name: str, options: list[str], from_scratch: bool, strategy: str, share: float, **recipe: Any
) -> None:
    """Retrain on the checked images, score on the test subjects, and queue the next images.

    It waits for the result, and starts a worker of its own if none is running.
    """
    project = Project.objects.filter(name=name.strip(), deleted_at=None).first()
    if project is None:
        raise InputError(f"{name}: there is no such project. `coneloop import` makes one.")
    iteration = start_iteration(
        project=project,
        recipe=Recipe(options=dict(option.partition("=")[::2] for option in options), **recipe),
        from_scratch=from_scratch,
        strategy=Strategy(strategy),
        share_percent=share,
    )
    audit.record(action="Started an iteration", project=project)
    follow_job(iteration.job)
    iteration.refresh_from_db()
    click.echo("\n".join(_report(iteration)))


def _report(iteration: Iteration) -> Iterator[str]:
    assert iteration.model is not None
    parent = f"fine-tuned from {iteration.parent.name}" if iteration.parent else "from scratch"
    simulated = ", on simulated data" if iteration.model.card.simulated else ""
    yield (
        f"Iteration {iteration.number} learned from {iteration.labelled_images} images "
        f"({parent}{simulated})."
    )
    yield iteration.verdict
    own = [row for row in score_rows(iteration.project) if row["model"] == iteration.model_id]
    scores = [row for row in own if row["eccentricity"] == ALL]
    for row in scores:
        f1, precision, recall = (
            "not defined" if row[rate] is None else f"{row[rate]:.4f}"
            for rate in ("f1", "precision", "recall")
        )
        yield (
            f"{row['kind'].capitalize()}s in {row['images']} {row['channel_set']} test images: "
            f"F1 {f1}, precision {precision}, recall {recall}."
        )
    if not scores:
        yield "There is no F1 yet: no test image has checked points."
    elif any(row["model"] == iteration.model_id for row in overlap_rows(iteration.project)):
        yield (
            "Warning: the model that it started from has learned from test subjects, so these "
            "scores are too kind. --from-scratch avoids that."
        )
    if iteration.selected_images or not iteration.share_percent:
        yield f"{iteration.selected_images} more images wait in the graders' queues."
    else:
        yield "No unlabelled training image was left to select."
