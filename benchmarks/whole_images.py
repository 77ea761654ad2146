"""Counts on images as they come off an instrument: among rods, vessels, blur and lesions.

python -m benchmarks.whole_images [rods] [unseen] [periphery] [areas] [lesions] [channels] [speed]
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from benchmarks.cunefare import FOLDERS, REAL_DATA, ROOT, load
from benchmarks.detection import scores
from benchmarks.markdown import print_table
from benchmarks.released import released_starter, released_tree
from benchmarks.starters.recipe import cell_detector
from ml.detection.classical import ClassicalDetector
from ml.detection.combined import CombinedDetector
from ml.detection.interface import Detection, Detector
from ml.detection.load import load_detector
from ml.detection.peaks import values_at
from ml.detection.starters import starter
from ml.folders import load_labelled
from ml.images.read import read_image
from ml.points import Kind
from ml.regions import Cause
from ml.samples import CONE_CHANNELS, Channels, LabelledImage, Modality
from ml.scoring import summarise
from ml.simulator import simulate, simulate_cones

TILES = ("0069", "0070", "0071", "0072", "0075")
_LESION_DEGREES, _LESIONS, _LESION_IN_IMAGES = (1, 2, 4), 4, 0.45
_UNSEEN_STEPS, _PERIPHERY_SEEDS = 4000, range(1000, 1010)
_TIMING = """
import sys, time, timeit
from pathlib import Path
from ml.detection.load import load_detector
from ml.detection.starters import starter_path
from ml.images.read import read_image
from ml.samples import Modality
one = Modality(sys.argv[1])
model, images = load_detector(starter_path(one)), [read_image(Path(name)) for name in sys.argv[2:]]
detect = lambda: [model.detect({one: pixels}) for pixels in images]
print(min(timeit.repeat(detect, timer=time.process_time, number=1, repeat=3)) / len(images))
"""


def tile_path(number: str, modality: Modality) -> Path:
    return next((REAL_DATA / "tiles").glob(f"*_{modality.value}*_{number}_*.tif"))


@cache
def tile(number: str) -> Channels:
    return {one: read_image(tile_path(number, one)) for one in CONE_CHANNELS}


def among_rods() -> list[LabelledImage]:
    folder = REAL_DATA / "rods-among-cones"
    return load_labelled(folder / "images", folder / "points", modality=Modality.CONFOCAL)


def counting(detector: Detector, images: Sequence[LabelledImage]) -> tuple[float, float, float]:
    """Dice, the mean error of the count as a share of the true one, and its CoV."""
    each = scores(detector, images)
    ratios = [
        (one.true_positives + one.false_positives) / (one.true_positives + one.false_negatives)
        for one in each
    ]
    mean = float(np.mean(ratios))
    return summarise(each).f1 or 0, mean - 1, float(np.std(ratios, ddof=len(ratios) > 1)) / mean


def share_left_out(found: Detection, shape: tuple[int, int]) -> float:
    return 1 - found.region.geometry(shape).area / (shape[0] * shape[1])


def vessel_cores(confocal: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """From the pixels alone: the wide parts that are far darker than the retina around them."""
    light = confocal.astype(np.float32)
    near, far = (cv2.GaussianBlur(light, (0, 0), sigma_px) for sigma_px in (6, 50))
    dark = (near < 0.55 * far).view(np.uint8)
    return cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8)) > 0


def marks_in_vessels(detector: Detector, number: str) -> float:
    """Marks per area in the tile's vessels' cores, over those within 60 px around them."""
    core = vessel_cores(tile(number)[Modality.CONFOCAL])
    distance_px = cv2.distanceTransform((~core).view(np.uint8), cv2.DIST_L2, 5)
    around, xy = (distance_px > 20) & (distance_px < 60), detector.detect(tile(number)).points.xy
    inside, outside = (values_at(one, xy).sum() / one.sum() for one in (core, around))
    return float(inside / outside)


def in_lesion(detector: Detector, degrees: float, seed: int) -> tuple[float, float]:
    """The share of a simulated lesion that is left out, and its marks over the cones it lost."""
    side_px = round(130 + 50 * degrees)
    diameter_px = _LESION_IN_IMAGES * side_px
    healthy, diseased = (
        simulate(eccentricity_deg=degrees, size_px=side_px, seed=seed, vessels=False, lesion_um=um)
        for um in (0, 0.45 * diameter_px)
    )
    found = detector.detect(diseased.channels)
    disc = shapely.Point(side_px / 2, side_px / 2).buffer(0.45 * diameter_px)
    lost, marks = (
        shapely.contains_xy(disc, *points.of_kind(Kind.CONE).xy.T).sum()
        for points in (healthy.points, found.points)
    )
    return (disc - found.region.geometry(diseased.shape)).area / disc.area, marks / lost


def combined() -> CombinedDetector:
    return CombinedDetector(*map(starter, CONE_CHANNELS))


def rods() -> None:
    without = cell_detector(Modality.CONFOCAL, subjects=["20053R"], steps=_UNSEEN_STEPS)
    detectors: dict[str, Detector] = {
        f"The starter's recipe without this subject, {_UNSEEN_STEPS:,} steps": without,
        "Starter model, which learned from this subject": starter(Modality.CONFOCAL),
        "Classical detector": ClassicalDetector(),
    }
    rows = (
        [name, *map(format, counting(detector, among_rods()), (".4f", "+.1%", ".1%"))]
        for name, detector in detectors.items()
    )
    print_table(["Detector", "Dice", "Count", "CoV from day to day"], rows)


def counts_at(degrees: float, seeds: Sequence[int]) -> list[float]:
    """The confocal starter's count over the true one, in each simulated eye that it can grade."""
    images = (simulate_cones(eccentricity_deg=degrees, size_px=330, seed=one) for one in seeds)
    pairs = ((image, starter(Modality.CONFOCAL).detect(image.channels)) for image in images)
    return [
        len(found.points) / cones
        for image, found in pairs
        if (cones := int(found.region.contains(image.points.xy, image.shape).sum()))
    ]


def periphery() -> None:
    def row(degrees: float) -> list[str]:
        errors = np.array(counts_at(degrees, _PERIPHERY_SEEDS)) - 1
        graded, worst = f"{len(errors)} of {len(_PERIPHERY_SEEDS)}", max(errors, key=abs)
        return [f"{degrees}°", graded, f"{errors.mean():+.1%}", f"{worst:+.1%}"]

    print_table(["Eccentricity", "Gradable", "Count", "Worst"], map(row, (2, 4, 6, 8, 10)))


def marked_by_split(number: str) -> LabelledImage:
    """A tile of an eye that no model has seen, with split detection's cones in place of marks."""
    confocal, split = (starter(one).detect(tile(number)) for one in CONE_CHANNELS)
    return LabelledImage(number, "", tile(number), split.points, split.region.less(confocal.region))


def unseen() -> None:
    detectors = load_detector(released_starter(Modality.CONFOCAL)).cells, starter(Modality.CONFOCAL)

    def row(number: str) -> list[str]:
        image = marked_by_split(number)
        return [number, *("{:.3f}, {:+.1%}".format(*counting(one, [image])) for one in detectors)]

    print_table(["Tile", "Dice and count, 0.1.0", "Now"], map(row, TILES[2:]))


def areas() -> None:
    def rows() -> Iterator[list[str]]:
        for modality, name in FOLDERS.items():
            images = load(modality, "validation")
            out = [share_left_out(starter(modality).detect(x.channels), x.shape) for x in images]
            yield [f"Validation area left out, {name}", f"{np.mean(out):.2%}"]
        old = load_detector(released_starter(Modality.CONFOCAL)).cells
        for name, detector in (("0.1.0", old), ("confocal", starter(Modality.CONFOCAL))):
            yield [f"Marks in vessels, {name}", _each_vessel(detector)]
        yield ["Marks in vessels, combined", _each_vessel(combined())]

    print_table(["", "Share"], rows())


def _each_vessel(detector: Detector) -> str:
    return ", ".join(f"{marks_in_vessels(detector, one):.1%}" for one in TILES[1:])


def lesions() -> None:
    detectors = {one.value: starter(one) for one in CONE_CHANNELS} | {"combined": combined()}

    def cell(name: str, degrees: float) -> str:
        each = [in_lesion(detectors[name], degrees, seed) for seed in range(_LESIONS)]
        return ", ".join(f"{one:.0%}" for one in np.mean(each, axis=0))

    rows = ([name, *(cell(name, one) for one in _LESION_DEGREES)] for name in detectors)
    print_table(["Left out, false marks", *(f"{one}°" for one in _LESION_DEGREES)], rows)


def channels() -> None:
    def row(number: str) -> list[str]:
        pair = tile(number)
        confocal, both = starter(Modality.CONFOCAL).detect(pair), combined().detect(pair)
        shape = pair[Modality.CONFOCAL].shape
        kept = confocal.region.contains(both.points.xy, shape).sum()
        return [
            number,
            f"{len(confocal.points):,}",
            f"{kept / len(confocal.points) - 1:+.1%}",
            f"{both.channel_shares.get(Modality.SPLIT, 0):.1%}",
            f"{share_left_out(both, shape):.1%}",
            ", ".join(one.label for one in Cause if one in both.region.causes),
        ]

    heading = ["Tile", "Confocal", "Combined, there", "From split", "Left out", "Causes"]
    print_table(heading, map(row, TILES))


def speed() -> None:
    def seconds(tree: Path, modality: Modality, images: Sequence[Path]) -> float:
        command = [sys.executable, "-c", _TIMING, modality.value, *map(str, images)]
        where = {**os.environ, "PYTHONPATH": str(tree), "OMP_NUM_THREADS": "1"}
        done = subprocess.run(command, check=True, cwd=tree, env=where, stdout=subprocess.PIPE)
        return float(done.stdout)

    def row(modality: Modality, name: str, images: Sequence[Path]) -> list[str]:
        then, now = (seconds(tree, modality, images) for tree in (released_tree(), ROOT))
        return [name, f"{then:.3f} s", f"{now:.3f} s", f"{then / now:.2f}"]

    def crops(modality: Modality) -> list[Path]:
        folder = REAL_DATA / "cunefare" / FOLDERS[modality] / "Training Images"
        return sorted(folder.glob("*.tif"))[::10]

    rows = [row(one, f"A crop, {one.value}", crops(one)) for one in CONE_CHANNELS]
    rows += [row(one, f"Tile 0070, {one.value}", [tile_path("0070", one)]) for one in CONE_CHANNELS]
    print_table(["Image to points", "0.1.0", "Now", "Times faster"], rows)


PARTS = {part.__name__: part for part in (rods, unseen, periphery, areas, lesions, channels, speed)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
