import json
from pathlib import Path

import click

from backend.cli.reading import with_reading
from ml.acquisitions import full_path, pair_channels
from ml.errors import InputError
from ml.folders import canvas_of
from ml.formats.describing import agree
from ml.formats.placing import Reading
from ml.formats.point_files import read_points
from ml.images.read import read_header
from ml.limits import scale_fault
from ml.metrics.catalogue import Measured, metrics_of, with_units, written
from ml.metrics.image import measure_image
from ml.points import Kind, leading_kind
from ml.simulator.files import is_simulated


@click.command()
@click.argument("image", type=click.Path(path_type=Path))
@click.option(
    "--points",
    type=click.Path(path_type=Path),
    required=True,
    metavar="FILE",
    help="The image's cell centres, in any format that Coneloop imports.",
)
@click.option("--um-per-px", type=float, metavar="N", help="Else the files' own, or pixels.")
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Cones or else RPE cells at the top level, rods under 'rods'.",
)
@with_reading
def command(
    image: Path, points: Path, um_per_px: float | None, as_json: bool, reading: Reading
) -> None:
    """Measure the density, spacing and regularity of an image's mosaic."""
    if um_per_px is not None and (fault := scale_fault(um_per_px)):
        raise InputError(f"--um-per-px: {fault}")
    (acquisition,) = pair_channels([image])
    channels, header = acquisition.opened(reading.answers).read(), read_header(image)
    canvas = canvas_of(image, channels, um_per_px)
    placed = read_points(points, canvas, reading, image=full_path(image).as_posix())
    if placed.too_few:
        raise InputError(f"{placed.too_few} To measure it all the same, say --as-checked.")
    notes = [*placed.notes, *header.notes]
    if placed.detected:
        notes.append("These points are a detector's, and nobody has checked them.")
    if um_per_px is None and placed.um_per_px and header.um_per_px:
        scales = {points.name: placed.um_per_px, image.name: header.um_per_px}
        if not agree(placed.um_per_px, header.um_per_px):
            says = " and ".join(f"{name} gives {scale:.5g}" for name, scale in scales.items())
            raise InputError(f"{says} µm per pixel; say which is right with --um-per-px")
    if is_simulated(image.name):
        notes.append("This image is simulated.")
    if um_per_px is None and (um_per_px := placed.um_per_px or header.um_per_px):
        source = points if placed.um_per_px else image
        notes.append(f"The scale, {um_per_px:.4g} µm per pixel, is the one in {source.name}.")
    if um_per_px is None:
        notes.append("No scale was given (--um-per-px), so the results are in pixels.")

    top = leading_kind(placed.kinds)
    kinds = sorted({top, *placed.kinds})
    mosaics = measure_image(channels, placed.points, placed.region, kinds)
    if top.traits.has_peak and (reason := mosaics[top].why_no_peak):
        notes.append(f"Peak density and the density centroid are not defined: {reason}.")
    for note in notes:
        click.echo(note, err=True)
    if not as_json:
        click.echo(_table({kind: each.metrics for kind, each in mosaics.items()}, um_per_px))
        return
    values = {kind: with_units(each.metrics, um_per_px) for kind, each in mosaics.items()}
    about = {"image": image.name, "units": "um" if um_per_px else "px", "um_per_px": um_per_px}
    others = {kind.plural: values.get(kind) for kind in Kind if kind is not Kind.CONE}
    result = {**about, "kind": top.label, **values[top], **others, "notes": notes}
    click.echo(json.dumps(result, indent=2))


def _table(measured: dict[Kind, Measured], um_per_px: float | None) -> str:
    lines = [" " * 38 + "".join(f"{kind.nouns:>14}" for kind in measured)]
    for metric in metrics_of(measured):
        values = "".join(f"{written(metric.value(m, um_per_px)):>14}" for m in measured.values())
        unit = metric.unit(scaled=um_per_px is not None).symbol
        lines.append(f"{metric.label:<38}{values}  {unit}".rstrip())
    return "\n".join(lines)
