import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import click
from tqdm import tqdm

from ml.detection.card import read_card
from ml.detection.classical import ClassicalDetector
from ml.detection.combined import CHANNELS, CombinedDetector
from ml.detection.interface import Detection, Detector
from ml.detection.starters import starter
from ml.errors import InputError
from ml.folders import Acquisition, find_images, pair_channels
from ml.formats.columns import coneloop_csv
from ml.formats.ungradable import UNGRADABLE_SUFFIX, ungradable_geojson
from ml.names import name_key, parse_name
from ml.points import Points
from ml.samples import Modality

CLASSICAL = "classical"
PATH = click.Path(path_type=Path)
_SCORED = re.compile(r",\d\.\d{4}$")


@dataclass(frozen=True)
class Task:
    """One run of a detector, and the co-registered files that its points hold for."""

    reads: Acquisition
    answers: Sequence[Path]


@click.command()
@click.argument("images", nargs=-1, required=True, type=PATH, metavar="IMAGE_OR_FOLDER...")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the CSV files go.")
@click.option("--model", metavar="FILE|classical", help="[default: the starter model]")
@click.option(
    "--modality",
    type=click.Choice(["confocal", "split"]),
    help="[default: the one in the file's name, else the one that its pixels show]",
)
@click.option(
    "--combine",
    is_flag=True,
    help="One set of points from an image's confocal and split-detector files, each place from "
    "the channel that shows its cones.",
)
def command(
    images: tuple[Path, ...], out: Path, model: str | None, modality: str | None, combine: bool
) -> None:
    """Find the cones in images of any scale, and write DIR/<image stem>.csv for each.

    The columns are x, y, kind and score, with (0, 0) the centre of the top-left pixel. Areas that
    cannot be graded hold no points, and are written to DIR/<image stem>_ungradable.geojson. A
    channel that the model does not read, such as dark-field, gets the points of its co-registered
    files.
    """
    files = find_images(images)
    needs = read_card(Path(model)).channels if model not in (None, CLASSICAL) else ()
    chosen = Modality(modality) if modality else None
    tasks = [
        task for group in pair_channels(files) for task in _tasks(group, needs, chosen, combine)
    ]
    _check_destinations(files, out)
    out.mkdir(parents=True, exist_ok=True)

    failures, cells, written, with_areas = [], 0, 0, 0
    for task in tqdm(tasks, "Detecting", unit="image", delay=2, leave=False):
        try:
            channels = task.reads.read(lambda note: tqdm.write(note, sys.stderr))
            found = _detector(model, tuple(channels)).detect(channels)
        except InputError as error:
            failures.append(str(error))
            continue
        for file in task.answers:
            _write(found, _destination(file, out))
        cells, written = cells + len(found.points), written + len(task.answers)
        with_areas += len(task.answers) * (not found.region.is_whole)
    if failures:
        others = f" ({written} other images were done)" if written else ""
        raise InputError("; ".join(dict.fromkeys(failures)) + others)
    click.echo(
        f"Found {cells:,} cells, and wrote {written:,} CSV file{'s' * (written > 1)} in {out}"
    )
    if with_areas:
        click.echo(f"Images with ungradable areas (*{UNGRADABLE_SUFFIX}): {with_areas:,}")


def _tasks(
    group: Acquisition, needs: Sequence[Modality], chosen: Modality | None, combine: bool
) -> Iterator[Task]:
    """`needs` are the channels of the model that the user gave, if any."""
    files = group.files
    if len(files) == 1:
        named = parse_name(group.first_file.name).modality
        # On a lone file, "avg" is more often an averaged frame than a dark-field channel.
        given = chosen or (None if named is Modality.DARK_FIELD else named)
        files = {given or (needs[0] if len(needs) == 1 else Modality.CONFOCAL): group.first_file}
        if not given and not needs:
            yield Task(Acquisition(group.name, files, is_unnamed=True), [group.first_file])
            return
    elif chosen in files and chosen and len(needs) < 2:
        needs = needs or [chosen]
    elif combine and {*needs} < {*CHANNELS} <= {*files}:
        needs = CHANNELS
    if missing := [one.value for one in needs if one not in files]:
        raise InputError(
            f"{group.first_file.name}: is taken to be {' and '.join(files)}, but the model needs a "
            f"{missing[0]} channel" + " (say --modality if the name misleads)" * (len(needs) == 1)
        )
    if needs:
        yield Task(Acquisition(group.name, {one: files[one] for one in needs}), [*files.values()])
        return
    spare = [files[Modality.DARK_FIELD]] if Modality.DARK_FIELD in files else []
    for one in CHANNELS:
        if one in files:
            yield Task(Acquisition(group.name, {one: files[one]}), [files[one], *spare])
            spare = []


@cache
def _detector(model: str | None, channels: tuple[Modality, ...]) -> Detector:
    """The user's model, with a starter for whichever of the channels it does not read."""
    if model == CLASSICAL:
        return ClassicalDetector()
    from ml.detection.load import load_detector  # Takes a second, which --help should not.

    own = load_detector(Path(model)) if model else None
    if own and own.card.channels == channels:
        return own
    each = [own if own and one in own.card.channels else starter(one) for one in channels]
    return CombinedDetector(*each) if len(each) > 1 else each[0]


def _write(found: Detection, points: Path) -> None:
    points.write_text(coneloop_csv(found.points), "utf-8", newline="")
    areas = points.with_name(points.stem + UNGRADABLE_SUFFIX)
    if found.region.is_whole:
        areas.unlink(missing_ok=True)
    else:
        areas.write_text(ungradable_geojson(found.region), "utf-8")


def _destination(file: Path, out: Path) -> Path:
    return out / f"{file.stem}.csv"


def _check_destinations(files: Sequence[Path], out: Path) -> None:
    taken: dict[str, Path] = {}
    for file in files:
        destination = _destination(file, out)
        if (other := taken.setdefault(name_key(file.stem), file)) != file:
            raise InputError(f"{file}: would share {destination.name} with {other}; do them apart")
        if destination.exists() and not _holds_detections(destination):
            raise InputError(
                f"{destination}: exists, and may hold someone's marks; choose another --out"
            )


def _holds_detections(path: Path) -> bool:
    """Checked marks have the same columns, but a point that a person placed has no score."""
    with path.open(encoding="latin-1") as rows:
        is_ours = rows.readline() == coneloop_csv(Points.empty())
        return is_ours and all(_SCORED.search(row) for row in rows)
