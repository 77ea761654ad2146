"""How the analysis of a montage grows with its cones.

python -m benchmarks.metrics [CONES...]
"""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from benchmarks.markdown import print_table
from ml.formats.conversion import Canvas
from ml.formats.point_files import read_points
from ml.formats.tools.metricks import matlab_csv
from ml.metrics.image import measure_image
from ml.metrics.windows import window_of_cells
from ml.points import Kind, Points
from ml.reflectivity import measure_reflectivity
from ml.regions import Region
from ml.samples import Modality

SPACING_PX = 8.0
WINDOWS = 40


def montage(cones: int) -> tuple[NDArray[np.uint8], Points, Region]:
    """A jittered hexagonal mosaic of spots, crossed by the ungradable shadow of a vessel."""
    rng = np.random.default_rng(0)
    row_px = SPACING_PX * np.sqrt(3) / 2
    side = round(np.sqrt(cones * SPACING_PX * row_px))
    y, x = np.mgrid[2:side:row_px, 2:side:SPACING_PX]
    x[1::2] += SPACING_PX / 2
    xy = np.column_stack([x.ravel(), y.ravel()]) + rng.normal(0, 0.7, (x.size, 2))
    xy = xy[((xy >= 0) & (xy <= side - 1)).all(axis=1)]
    light = np.zeros((side, side), np.float32)
    light[*np.rint(xy).astype(int).T[::-1]] = rng.lognormal(7, 0.4, len(xy))
    pixels = (ndimage.gaussian_filter(light, 1.6) + 10).clip(0, 255).astype(np.uint8)
    along = np.linspace(0, side, 100)
    edge = np.column_stack([along, side / 3 + side / 10 * np.sin(6 * along / side)])
    shadow = tuple((x, y) for x, y in [*edge, *(edge[::-1] + np.array([0, 25]))])
    return pixels, Points.at(xy), Region(ungradable=(shadow,))


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(cones: int, folder: Path) -> list[str]:
    pixels, points, region = montage(cones)
    channels, file = {Modality.CONFOCAL: pixels}, folder / "montage_coords.csv"
    file.write_text(matlab_csv(points))
    graded = region.geometry(pixels.shape)
    centres = np.random.default_rng(0).uniform(0, len(pixels), (WINDOWS, 2))
    steps = [
        lambda: read_points(file, Canvas(pixels.shape, channels)),
        lambda: measure_image(channels, points, region, [Kind.CONE]),
        lambda: [window_of_cells(points.xy, graded, (x, y), 100) for x, y in centres],
        lambda: measure_reflectivity(channels, points.xy),
    ]
    times = [min(seconds(step) for _ in range(2)) for step in steps]
    return [
        f"{len(points):,}",
        f"{len(pixels):,} px",
        *(f"{each:.1f} s" for each in (*times, sum(times))),
        f"{1e6 * sum(times) / len(points):.0f} µs",
    ]


def rows(counts: list[int]) -> Iterator[list[str]]:
    with TemporaryDirectory() as folder:
        yield from (row(cones, Path(folder)) for cones in counts)


if __name__ == "__main__":
    heading = ["Cones", "Side", "Reading the points", "Metrics and density map"]
    heading += [f"{WINDOWS} windows", "Reflectivity", "In all", "Per cone"]
    print_table(heading, rows(list(map(int, sys.argv[1:])) or [50_000, 100_000, 200_000, 400_000]))
