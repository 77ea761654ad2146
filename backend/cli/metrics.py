import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from backend.cli.marked import Marked, marked_image, marked_images, points_option, scale_option
from backend.cli.reading import with_reading
from ml.errors import InputError
from ml.formats.placing import Reading
from ml.formats.safe_csv import csv_text
from ml.metrics.catalogue import BY_NAME, Measured, metrics_of, with_units, written
from ml.metrics.image import measure_image
from ml.points import Kind, leading_kind

_ABOUT = ("image", "folder", "kind", "source", "um_per_px")
COLUMNS = (*_ABOUT, *with_units({}, None), "notes")
_IN_BRIEF = ("cells", "bound_density", "intercell_distance", "ungradable")


@dataclass(frozen=True)
class Result:
    file: Path
    um_per_px: float | None
    is_detected: bool
    measured: dict[Kind, Measured]
    notes: list[str]


@click.command()
@click.argument("image", type=click.Path(path_type=Path), metavar="IMAGE_OR_FOLDER")
@points_option
@scale_option
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Cones or else RPE cells at the top level, rods under 'rods'. A list for a folder.",
)
@click.option(
    "--csv",
    "table",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Writes a table, with a row for each image and kind.",
)
@with_reading
def command(
    image: Path,
    points: Path,
    um_per_px: float | None,
    as_json: bool,
    table: Path | None,
    reading: Reading,
) -> None:
    """Measure the density, spacing and regularity of the mosaic in an image, or in a folder's."""
    if table and table.is_file() and not _is_ours(table):
        raise InputError(f"{table}: exists, and is not a table of metrics; choose another --csv")
    results, failures, is_folder = [], [], image.is_dir()
    if is_folder:
        for one in marked_images(image, points, um_per_px, reading):
            if isinstance(one, InputError):
                failures.append(str(one))
            else:
                results.append(_measured(one))
    else:
        results.append(_measured(marked_image(image, points, um_per_px, reading)))
    notes = [(note, one.file.name) for one in results for note in one.notes]
    first = dict(reversed(notes))
    for note, count in Counter(note for note, _ in notes).items():
        whose = first[note] + f" and {count - 1:,} more" * (count > 1)
        click.echo(f"{whose}: {note}" if is_folder else note, err=True)
    if table:
        table.parent.mkdir(parents=True, exist_ok=True)
        rows = [COLUMNS, *(row for one in results for row in _rows(one, image))]
        table.write_text(csv_text(rows), "utf-8", newline="")
    if as_json:
        objects = [*map(_as_object, results)]
        click.echo(json.dumps(objects if is_folder else objects[0], indent=2))
    elif table:
        click.echo(f"Measured {len(results):,} image{'s' * (len(results) != 1)}, and wrote {table}")
    else:
        click.echo("\n".join(map(_in_brief, results)) if is_folder else _in_full(results[0]))
    if failures:
        raise InputError(f"{'; '.join(failures)} ({len(results):,} other images were measured)")


def _is_ours(table: Path) -> bool:
    with table.open("rb") as file:
        return ",".join(_ABOUT).encode().startswith(file.read(len(",".join(_ABOUT))))


def _measured(marked: Marked) -> Result:
    placed, top = marked.placed, leading_kind(marked.placed.kinds)
    mosaics = measure_image(
        marked.channels, placed.points, placed.region, sorted({top, *placed.kinds})
    )
    notes = [*marked.notes]
    if top.traits.has_peak and (reason := mosaics[top].why_no_peak):
        notes.append(f"Peak density and the density centroid are not defined: {reason}.")
    measured = {kind: each.metrics for kind, each in mosaics.items()}
    return Result(marked.file, marked.um_per_px, placed.detected, measured, notes)


def _rows(one: Result, given: Path) -> Iterator[Sequence[object]]:
    folder = one.file.parent.relative_to(given).as_posix() if given.is_dir() else "."
    source = "proposals" if one.is_detected else "checked"
    for kind, measured in one.measured.items():
        values = with_units(measured, one.um_per_px).values()
        yield one.file.stem, folder, kind.label, source, one.um_per_px, *values, " ".join(one.notes)


def _as_object(one: Result) -> dict[str, object]:
    values = {kind: with_units(each, one.um_per_px) for kind, each in one.measured.items()}
    top = leading_kind(one.measured)
    about = {
        "image": one.file.name,
        "units": "um" if one.um_per_px else "px",
        "um_per_px": one.um_per_px,
    }
    others = {kind.plural: values.get(kind) for kind in Kind if kind is not Kind.CONE}
    return {**about, "kind": top.label, **values[top], **others, "notes": one.notes}


def _in_full(one: Result) -> str:
    lines = [" " * 38 + "".join(f"{kind.nouns:>14}" for kind in one.measured)]
    for metric in metrics_of(one.measured):
        values = (written(metric.value(each, one.um_per_px)) for each in one.measured.values())
        unit = metric.unit(scaled=one.um_per_px is not None).symbol
        lines.append(f"{metric.label:<38}{''.join(f'{v:>14}' for v in values)}  {unit}".rstrip())
    return "\n".join(lines)


def _in_brief(one: Result) -> str:
    top, figures = leading_kind(one.measured), []
    for metric in map(BY_NAME.__getitem__, _IN_BRIEF):
        value, unit = (
            metric.value(one.measured[top], one.um_per_px),
            metric.unit(scaled=bool(one.um_per_px)),
        )
        figures.append(
            f"{metric.label.lower()} {written(value)} {unit.symbol * (value is not None)}".rstrip()
        )
    return f"{one.file.stem} ({top.nouns}): {'; '.join(figures)}"
