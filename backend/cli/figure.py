from pathlib import Path

import click

from backend.analysis.figure import FORMATS, Layer, Pictured, figure_bytes
from backend.cli.marked import marked_image, points_option, scale_option
from backend.cli.reading import with_reading
from ml.acquisitions import full_path
from ml.errors import InputError
from ml.formats.placing import Reading
from ml.simulator.files import is_simulated


@click.command()
@click.argument("image", type=click.Path(path_type=Path))
@points_option
@click.option("--out", type=click.Path(path_type=Path), required=True, metavar="FILE.png|svg|tif")
@click.option(
    "--show",
    default=Layer.MARKS.value,
    show_default=True,
    metavar=",".join(Layer),
    help="What to draw over the image. “none” leaves only the scale bar.",
)
@scale_option
@with_reading
def command(
    image: Path, points: Path, out: Path, show: str, um_per_px: float | None, reading: Reading
) -> None:
    """Draw an image with its marks, Voronoi cells, density map or reflectivity groups."""
    asked = {word.strip().lower() for word in show.split(",")} - {"", "none"}
    if unknown := asked.difference(Layer):
        raise InputError(f"--show: “{min(unknown)}” is not one of {', '.join(Layer)}")
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"{out.name}: a figure's name ends in .png, .svg or .tif")
    if out.exists() and full_path(out).samefile(image):
        raise InputError(f"{out}: is the image itself; choose another --out")
    marked = marked_image(image, points, um_per_px, reading)
    placed = marked.placed
    caption = ["Simulated."] * is_simulated(image.name) + ["Unchecked."] * placed.detected
    pictured = Pictured(
        marked.channels,
        placed.points,
        placed.region,
        placed.kinds,
        marked.um_per_px,
        " ".join(caption),
    )
    content = figure_bytes(pictured, {*map(Layer, asked)}, out.suffix)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content)
    for note in marked.notes:
        click.echo(note, err=True)
    click.echo(f"Wrote {out}")
