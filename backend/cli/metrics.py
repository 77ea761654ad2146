import json
from pathlib import Path

import click

from ml.errors import InputError
from ml.folders import pair_channels
from ml.formats.marks import Convention
from ml.formats.read import read_points
from ml.images.read import read_header
from ml.limits import scale_fault
from ml.metrics.catalogue import IMAGE_METRICS, Measured, with_units, written
from ml.metrics.image import measure_image
from ml.points import Kind
from ml.samples import shape_of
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
    "--convention",
    type=click.Choice([each.value for each in Convention]),
    help="How the point file counts, if not as its tool does.",
)
@click.option("--json", "as_json", is_flag=True, help="Cones at the top level, rods under 'rods'.")
def command(
    image: Path, points: Path, um_per_px: float | None, convention: str | None, as_json: bool
) -> None:
    """Measure the density, spacing and regularity of an image's mosaic."""
    if um_per_px is not None and (fault := scale_fault(um_per_px)):
        raise InputError(f"--um-per-px: {fault}")
    (acquisition,) = pair_channels([image])
    channels, header = acquisition.read(), read_header(image)
    placed = read_points(
        points,
        shape=shape_of(channels),
        image=image.name,
        convention=Convention(convention) if convention else None,
        units_per_px=header.units_per_px,
    )
    notes = list(placed.notes)
    if is_simulated(image.name):
        notes.append("This image is simulated.")
    if um_per_px is None and (um_per_px := placed.um_per_px or header.um_per_px):
        source = points if placed.um_per_px else image
        notes.append(f"The scale, {um_per_px:.4g} µm per pixel, is the one in {source.name}.")
    if um_per_px is None:
        notes.append("No scale was given (--um-per-px), so the results are in pixels.")

    kinds = sorted({Kind.CONE, *placed.kinds})
    mosaics = measure_image(channels, placed.points, placed.region, kinds)
    if reason := mosaics[Kind.CONE].why_no_peak:
        notes.append(f"Peak density and the density centroid are not defined: {reason}.")
    for note in notes:
        click.echo(note, err=True)
    if not as_json:
        click.echo(_table({kind: each.metrics for kind, each in mosaics.items()}, um_per_px))
        return
    values = {kind: with_units(each.metrics, um_per_px) for kind, each in mosaics.items()}
    about = {"image": image.name, "units": "um" if um_per_px else "px", "um_per_px": um_per_px}
    others = {kind.plural: values.get(kind) for kind in Kind if kind is not Kind.CONE}
    result = {**about, **values[Kind.CONE], **others, "notes": notes}
    click.echo(json.dumps(result, indent=2))


def _table(measured: dict[Kind, Measured], um_per_px: float | None) -> str:
    lines = [" " * 38 + "".join(f"{kind.label + 's':>14}" for kind in measured)]
    for metric in IMAGE_METRICS:
        values = "".join(f"{written(metric.value(m, um_per_px)):>14}" for m in measured.values())
        unit = metric.unit(scaled=um_per_px is not None).symbol
        lines.append(f"{metric.label:<38}{values}  {unit}".rstrip())
    return "\n".join(lines)
