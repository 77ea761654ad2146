"""Simulated files for the speed benchmarks, made the same way every time."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage

from ml.formats.columns import coneloop_csv
from ml.points import Points
from ml.regions import Region
from ml.samples import LabelledImage, Modality
from ml.simulator import simulate_cones
from ml.simulator.files import visit_files
from ml.simulator.visit import simulate_visit

CROP_PX, IMAGES_A_SUBJECT = 150, 20
SPACING_PX = 8.0


class Size(NamedTuple):
    images: int
    rows: int  # images without pixels
    cones: int
    side_px: int  # of the editor's image
    grid: int  # tiles along each side of a montage
    repeats: int  # of one place


SIZES = {
    "small": Size(images=60, rows=2_000, cones=10_000, side_px=2_000, grid=3, repeats=3),
    "large": Size(images=3_000, rows=20_000, cones=200_000, side_px=20_000, grid=20, repeats=50),
}


@cache
def _patch(number: int) -> LabelledImage:
    return simulate_cones(eccentricity_deg=(1, 2, 4)[number], size_px=700, seed=number)


def write_crops(folder: Path, count: int, *, of_one_place: bool = False) -> Path:
    """Small confocal images and their points, all different, from 1, 2 and 4 degrees."""
    folder.mkdir(parents=True)
    room = 23 if of_one_place else _patch(0).shape[0] - CROP_PX
    places = np.random.default_rng(0).choice(room**2, count, replace=False).tolist()
    for number, place in enumerate(places):
        subject, (top, left) = (
            0 if of_one_place else number // IMAGES_A_SUBJECT,
            divmod(place, room),
        )
        (pixels,), xy = _patch(subject % 3).channels.values(), _patch(subject % 3).points.xy
        name = f"SIM_{subject + 1:04}_confocal_{number:04}"
        tifffile.imwrite(folder / f"{name}.tif", pixels[top:, left:][:CROP_PX, :CROP_PX])
        xy = xy - (left, top)
        marks = Points.at(xy[((xy >= 0) & (xy <= CROP_PX - 1)).all(axis=1)].round(2))
        (folder / f"{name}.csv").write_text(coneloop_csv(marks), encoding="utf-8")
    return folder


def write_visit(folder: Path, grid: int) -> Path:
    """A square of overlapping confocal tiles, with their position sheet and scales."""
    folder.mkdir(parents=True)
    visit = simulate_visit(grid=grid, arm=0, strangers=0, tile_px=200, seed=900)
    for name, content in visit_files(visit, [Modality.CONFOCAL]):
        (folder / name).write_bytes(content)
    return folder


def mosaic(cones: int) -> tuple[NDArray[np.uint8], Points, Region]:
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
