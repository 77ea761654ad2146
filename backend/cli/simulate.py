import math
from itertools import product
from pathlib import Path

import click
from tqdm import tqdm

from ml.errors import InputError
from ml.formats.safe_csv import csv_text
from ml.formats.tables import read_table
from ml.simulator.files import image_files, point_file
from ml.simulator.images import TYPICAL_UM_PER_PX, simulate

WIDEST_UM = 3000  # about a million cells


@click.command(context_settings={"show_default": True})
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option(
    "--eccentricity",
    type=click.FloatRange(0, 20),
    default=1.0,
    metavar="DEG",
    help="Of the image's centre, temporal to the fovea.",
)
@click.option("--size", type=click.IntRange(32, 6000), default=256, metavar="PX")
@click.option("--um-per-px", type=click.FloatRange(0.1, 2), default=TYPICAL_UM_PER_PX)
@click.option("--seed", type=click.IntRange(0, 900_000), default=0, help="The first subject.")
@click.option("--subjects", type=click.IntRange(1, 1000), default=1)
@click.option("--images", type=click.IntRange(1, 1000), default=1, help="For each subject.")
@click.option("--achromatopsia", is_flag=True, help="Sparse, dark cones among bright rods.")
def command(
    out: Path,
    eccentricity: float,
    size: int,
    um_per_px: float,
    seed: int,
    subjects: int,
    images: int,
    achromatopsia: bool,
) -> None:
    """Write simulated confocal and split-detector pairs, their points and a scale table."""
    if math.isnan(eccentricity) or math.isnan(um_per_px):
        raise InputError("--eccentricity and --um-per-px: must be numbers")
    if size * um_per_px > WIDEST_UM:
        raise InputError(f"--size: {size} px is over the limit of {WIDEST_UM:,} µm at this scale")
    out.mkdir(parents=True, exist_ok=True)
    names = []
    wanted = list(product(range(seed, seed + subjects), range(images)))
    for subject, location in tqdm(wanted, desc="Simulating", unit="pair", delay=1):
        image = simulate(
            eccentricity_deg=eccentricity,
            size_px=size,
            um_per_px=um_per_px,
            seed=subject,
            achromatopsia=achromatopsia,
            location=location,
        )
        for name, content in (image_files(image) | point_file(image)).items():
            (out / name).write_bytes(content)
        names.append(image.name)

    # Several runs may fill one folder, each at a scale of its own.
    table = out / "scale.csv"
    earlier = [row.cells for row in read_table(table).rows] if table.exists() else []
    rows = [
        *(row for row in earlier if row[0] not in names),
        *([name, str(um_per_px)] for name in names),
    ]
    table.write_text(csv_text(rows), encoding="utf-8", newline="")
    click.echo(f"Wrote {len(names)} simulated pair(s) to {out}, with points and {table.name}.")
