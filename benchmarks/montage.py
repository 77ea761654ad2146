"""Placing tiles: the real joins, a simulated visit beside ASHLAR, and how the cost grows.

python -m benchmarks.montage [ASHLAR_PYTHON]
"""

import csv
import json
import multiprocessing
import pickle
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from backend.cli.montage import command, tiles_of
from benchmarks.cunefare import REAL_DATA, WORK
from benchmarks.markdown import print_table
from benchmarks.montage_truth import drift_px, judged, marked_tiles
from ml.acquisitions import pair_channels
from ml.folders import find_images
from ml.formats.positions import Hint
from ml.images.read import read_header, read_image
from ml.metrics.density import density_map
from ml.metrics.tessellation import tessellate
from ml.montage.coverage import Coverage
from ml.montage.export import write_montage
from ml.montage.layout import Cue, Layout, Placement
from ml.montage.merging import merged_points
from ml.montage.pieces import laid_out
from ml.montage.placing import place
from ml.montage.tiles import Tile
from ml.names import CHANNEL_WORDS
from ml.points import Kind, Points
from ml.questions import Answers
from ml.samples import Modality
from ml.simulator.files import visit_files
from ml.simulator.visit import Visit, simulate_visit

# From each tile's top-left corner to the next one's, on which four other methods agree.
REAL_STEPS = {
    "tiles": (
        ("_0069_", "_0070_", "_0071_", "_0072_", "_0075_"),
        ((278, -22), (427, -99), (437, 56), (414, 119)),
    ),
    "sixteen-bit": (("--053063", "--063063"), ((616, -3),)),
}
TILE_PX, OVERLAP, SEED = 650, 0.35, 1  # Placing was tuned on seeds 0 and 3.
FOLDER = WORK / f"visit-{SEED}"


def step_errors_px(images: Path, out: Path) -> list[float]:
    """How far each step in the command's tiles.csv lies from the known one."""
    names, steps = REAL_STEPS[images.name]
    rows, corners = list(csv.DictReader((out / "tiles.csv").read_text().splitlines())), []
    for name in names:
        row = next(row for row in rows if name in row["image"])
        height, width = read_header(images / f"{row['image']}.tif").shapes[0]
        corners.append(np.array([float(row["x"]) - width / 2, float(row["y"]) - height / 2]))
    return [
        float(np.hypot(*(b - a - s))) for (a, b), s in zip(pairwise(corners), steps, strict=True)
    ]


def real_joins() -> Iterator[list[str]]:
    for name in REAL_STEPS:
        with TemporaryDirectory() as out:
            files = map(str, find_images(REAL_DATA / name))
            command.main([*files, "--out", out], standalone_mode=False)
            cues = [row["cue"] for row in csv.DictReader((Path(out) / "joins.csv").open())]
            errors = step_errors_px(REAL_DATA / name, Path(out))
        yield [name, ", ".join(cues), ", ".join(f"{error:.1f}" for error in errors)]


@cache
def visit_of(grid: int = 13, arm: int = 17, strangers: int = 13) -> Visit:
    sizes = {"grid": grid, "arm": arm, "strangers": strangers}
    return simulate_visit(**sizes, tile_px=TILE_PX, overlap=OVERLAP, motion_px=2, seed=SEED)


def timed(work: Callable[[], Any]) -> tuple[Any, list[float]]:
    """The result, with the wall time, the CPU time and the process's peak memory so far in GB."""
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    result = work()
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return result, [time.perf_counter() - wall_s, time.process_time() - cpu_s, peak_gb]


def afresh(work: Callable[[], Any]) -> tuple[Any, list[float]]:
    """Times the work in a process of its own."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(timed, [work])


def cost(spent: Sequence[float]) -> list[str]:
    return [f"{spent[0]:.1f} s", f"{spent[1]:.1f} s", *(f"{gb:.2f} GB" for gb in spent[2:])]


def read(name: str, channel: Modality) -> Any:
    return read_image(FOLDER / f"{name}_{CHANNEL_WORDS[channel]}.tif")


def detect() -> list[Tile]:
    tiles = tiles_of(pair_channels(find_images(FOLDER)), None, None, Answers())[0].values()
    names = [tile.name.removesuffix("_confocal") for tile in tiles]
    return [replace(t, name=n, read=partial(read, n)) for t, n in zip(tiles, names, strict=True)]


@cache
def detected() -> tuple[list[Tile], list[float]]:
    """The files and their detections are kept in the work folder."""
    if not (FOLDER / "scales.csv").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        for name, content in visit_files(visit_of()):
            (FOLDER / name).write_bytes(content)
    kept = FOLDER / "combined.pickle"
    if not kept.exists():
        kept.write_bytes(pickle.dumps(afresh(detect)))
    return pickle.loads(kept.read_bytes())


def hinted(tiles: Sequence[Tile], order: Sequence[int]) -> list[Tile]:
    hints = [Hint(*visit_of().tiles[number].nominal) for number in order]
    return [replace(tile, hint=hint) for tile, hint in zip(tiles, hints, strict=True)]


def shuffled(visit: Visit, tiles: Sequence[Tile]) -> tuple[Visit, list[Tile]]:
    """With names and an order that say nothing of where the tiles lie."""
    order = list(enumerate(np.random.default_rng(0).permutation(len(tiles))))
    truth = [replace(visit.tiles[old], name=f"{new:04}") for new, old in order]
    return replace(visit, tiles=truth), [
        replace(tiles[old], name=f"{new:04}") for new, old in order
    ]


def row(title: str, visit: Visit, layout: Layout, spent: Sequence[float]) -> list[object]:
    verdict, cues = judged(visit, layout), [join.cue for join in layout.joins]
    return [
        title,
        f"{cues.count(Cue.CONES):,} + {cues.count(Cue.CORRELATION):,}",
        verdict.wrong_joins,
        verdict.strangers_joined,
        f"{verdict.placed:.1%}",
        f"{verdict.worst_in_spacings:.2f}",
        *cost(spent),
    ]


def placings(ashlar_python: str | None) -> Iterator[list[object]]:
    visit, (tiles, _) = visit_of(), detected()
    order = range(len(tiles))
    cases = {
        "With its sheet": (visit, hinted(tiles, order)),
        "With no sheet": (visit, tiles),
        "With a shuffled sheet": (
            visit,
            hinted(tiles, np.random.default_rng(0).permutation(order)),
        ),
        "With no sheet, and shuffled names": shuffled(visit, tiles),
    }
    for title, (truth, given) in cases.items():
        yield row(title, truth, *afresh(partial(place, given)))
    if ashlar_python:
        yield ashlar(ashlar_python, visit, tiles)


def ashlar(python: str, visit: Visit, tiles: Sequence[Tile]) -> list[object]:
    """It is given the sheet's places, in pixels. Its joins are those of its spanning tree."""
    sizes = np.array([tile.shape[::-1] for tile in tiles])
    centres = np.array([tile.nominal for tile in visit.tiles]) * [1, -1] * TILE_PX * (1 - OVERLAP)
    job = {
        "files": [str(FOLDER / f"{tile.name}_confocal.tif") for tile in tiles],
        "shape": sizes.min(axis=0)[::-1].tolist(),
        "corners": (centres - sizes / 2).tolist(),
    }
    given, answer = FOLDER / "ashlar-job.json", FOLDER / "ashlar-result.json"
    given.write_text(json.dumps(job))
    script = Path(__file__).parent / "peers" / "run_ashlar.py"
    subprocess.run([python, script, given, answer], check=True)
    result = json.loads(answer.read_text())
    centres = np.array(result["corners"]) + (sizes - 1) / 2
    solved = {
        tiles[n].name: Placement(piece, tiles[n].shape, *centres[n])
        for piece, group in enumerate(result["groups"])
        for n in group
    }
    verdict = judged(visit, laid_out(tiles, solved, []))
    joined = {number for pair in result["joins"] for number in pair}
    return [
        "ASHLAR, with the sheet",
        f"0 + {len(result['joins'])}",
        "",
        sum(visit.tiles[number].is_stranger for number in joined),
        f"{verdict.placed:.1%}",
        f"{verdict.worst_in_spacings:.2f}",
        *cost([result["wall_s"], result["cpu_s"]]),
        "",
    ]


def turned(number: int, pixels_of: Callable[[Modality], Any], channel: Modality) -> Any:
    pixels = pixels_of(channel)[:: -1 if number & 2 else 1, :: -1 if number & 1 else 1]
    return pixels.T if number & 4 else pixels


def eight_ways(tiles: Sequence[Tile]) -> Iterator[Tile]:
    """Mirrored and transposed, a visit is another retina that costs as much to place."""
    for number in range(8):
        for tile in tiles:
            xy, order = tile.points.xy, slice(None, None, -1 if number & 4 else 1)
            xy = np.where([number & 1, number & 2], np.array(tile.shape[::-1]) - 1 - xy, xy)
            pixels_of, points = partial(turned, number, tile.read), Points.at(xy[:, order])
            yield Tile(f"{number} {tile.name}", tile.shape[order], tile.channels, pixels_of, points)


def growth() -> Iterator[list[object]]:
    for visit in (visit_of(), visit_of(47, 41, 127)):
        marked = [replace(t, read=partial(read, t.name)) for t in marked_tiles(visit, pixels=False)]
        visit, tiles = shuffled(visit, marked)
        yield row(f"{len(tiles):,} tiles, marks alone", visit, *afresh(partial(place, tiles)))


def growth_with_pixels() -> Iterator[list[object]]:
    tiles = list(eight_ways(detected()[0]))
    layout, spent = afresh(partial(place, tiles))
    crossed = sum(join.first[0] != join.second[0] for join in layout.joins)
    sizes = ", ".join(str(len(piece.tiles)) for piece in layout.pieces[:9])
    yield [
        f"{len(tiles):,} tiles, eight ways",
        f"{len(layout.joins):,}",
        crossed,
        "",
        sizes,
        "",
        *cost(spent),
    ]


def density(tiles: Sequence[Tile], layout: Layout) -> int:
    cones = merged_points(tiles, layout, 1).points.of_kind(Kind.CONE)
    density_map(tessellate(cones.xy, Coverage(tiles, layout, 1).gradable_area()))
    return len(cones)


def stages() -> Iterator[list[str]]:
    tiles, spent = detected()
    yield ["Detecting in both channels", *cost(spent)]
    layout, spent = afresh(partial(place, tiles))
    drift = "{:.0f} px in place and {:.0f} px in distance, of {:,.0f}"
    yield [f"Placing (adrift by {drift.format(*drift_px(visit_of(), layout))})", *cost(spent)]
    cones, spent = afresh(partial(density, tiles, layout))
    yield [f"Merging {cones:,} cones, and their density map", *cost(spent)]
    _, spent = afresh(partial(write_montage, FOLDER.with_name("montage"), tiles, layout))
    height, width = layout.pieces[0].shape
    yield [f"Writing the files ({width:,} x {height:,} px, two channels)", *cost(spent)]


if __name__ == "__main__":
    from benchmarks import montage  # Under this name, other processes can find its functions.

    afresh(int)  # The others' parent starts now, while this process is still small.
    times = ["Wall", "CPU", "Memory"]
    heading = ["", "Joins", "Wrong", "Strangers joined", "Placed", "Worst, in spacings", *times]
    print_table(["Folder", "Cues", "Error of each step, px"], real_joins())
    print_table(heading, montage.placings(sys.argv[1] if sys.argv[1:] else None))
    print_table(heading, [*montage.growth(), *montage.growth_with_pixels()])
    print_table(["", *times], montage.stages())
