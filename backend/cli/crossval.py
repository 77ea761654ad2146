import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click
from tqdm import tqdm

from backend.cli.reading import with_reading
from ml.crossvalidation import Fold, Row, Spread, cross_validate, second_grader_scores
from ml.detection.interface import Progress
from ml.detection.recipes import ARCHITECTURES, DEFAULT_ARCHITECTURE
from ml.folders import load_labelled
from ml.formats.placing import Reading
from ml.points import Kind
from ml.samples import Modality
from ml.simulator.files import is_simulated

FOLDER = click.Path(path_type=Path)
PRESETS = "; ".join(f"{name}: {', '.join(one.presets)}" for name, one in ARCHITECTURES.items())


@click.command()
@click.argument("images", nargs=-1, required=True, type=FOLDER)
@click.option("--points", type=FOLDER, required=True, metavar="DIR", help="The checked points.")
@click.option("--second", type=FOLDER, metavar="DIR", help="A second grader's points.")
@click.option("--arch", type=click.Choice(list(ARCHITECTURES)), default=DEFAULT_ARCHITECTURE)
@click.option("--preset", metavar="NAME", help=f"The first is the default. {PRESETS}.")
@click.option(
    "--modality",
    type=click.Choice([one.value for one in Modality]),
    help="Use only this channel of each pair.",
)
@click.option("--steps", type=click.IntRange(min=1), help="Instead of the preset's, for each fold.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.option("--json", "as_json", is_flag=True)
@with_reading
def command(
    images: tuple[Path, ...],
    points: Path,
    second: Path | None,
    arch: str,
    preset: str | None,
    modality: str | None,
    steps: int | None,
    seed: int,
    as_json: bool,
    reading: Reading,
) -> None:
    """Score each subject with a model trained from scratch on all the other subjects.

    The subject comes from a name that starts like JC_0002, or else from the image's folder.
    """
    channel = Modality(modality) if modality else None
    load = partial(load_labelled, images, modality=channel, reading=reading)
    labelled = load(points, tell=partial(click.echo, err=True))
    second_gradings = load(second) if second else []
    with tqdm(unit="step", delay=1, leave=False) as bar:

        def show(fold: Fold, progress: Progress) -> None:
            bar.total = fold.folds * progress.steps
            bar.set_description(f"Without {fold.subject}", refresh=False)
            bar.update((fold.number - 1) * progress.steps + progress.step - bar.n)

        rows = cross_validate(
            labelled,
            second_grader=second_grader_scores(labelled, second_gradings),
            architecture=arch,
            preset=preset,
            seed=seed,
            steps=steps,
            on_progress=show,
        )
    subjects = len({image.subject for image in labelled})
    simulated = any(is_simulated(image.name) for image in labelled)
    if as_json:
        result = {"subjects": subjects, "simulated": simulated, "rows": list(map(asdict, rows))}
        click.echo(json.dumps(result, indent=2))
    else:
        click.echo(
            f"{subjects} {'simulated ' * simulated}subjects. Mean (SD) and median over images."
        )
        click.echo(_table(rows))


def _table(rows: list[Row]) -> str:
    line = "{:<24}{:<8}{:<24}{:<24}{}".format
    lines = [line("", "Images", "True positive rate", "False discovery rate", "Dice")]
    for row in rows:
        figures = map(_shown, (row.true_positive_rate, row.false_discovery_rate, row.dice))
        lines.append(line(f"{row.method} ({Kind[row.kind.upper()].nouns})", row.images, *figures))
    return "\n".join(lines)


def _shown(spread: Spread | None) -> str:
    if spread is None:
        return "undefined"
    sd = "" if spread.sd is None else f" ({spread.sd:.3f})"
    return f"{spread.mean:.3f}{sd} {spread.median:.3f}"
