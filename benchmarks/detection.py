"""Accuracy and robustness on the real validation images, and the cost of a montage.

python -m benchmarks.detection [accuracy] [robustness] [partial] [montage]
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import tifffile

from benchmarks import variants
from benchmarks.cunefare import FOLDERS, REAL_DATA, load
from benchmarks.markdown import print_table
from benchmarks.models import trained
from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detector
from ml.detection.starters import starter
from ml.folders import load_labelled
from ml.samples import LabelledImage, Modality
from ml.scoring import Score, f1_interval, score_kinds, summarise

VARIANTS: dict[str, Callable[[LabelledImage], LabelledImage]] = {
    "As published": lambda image: image,
    "Resampled by 0.6, scored there": partial(variants.resampled, zoom=0.6),
    "Resampled by 2.5, scored there": partial(variants.resampled, zoom=2.5),
    "16-bit, offset by 30,000": variants.sixteen_bit,
    "Log-scaled": variants.logarithmic,
}
MONTAGE_SIDES_PX = (2_500, 5_000, 10_000)
FIGURES = ["Dice", "95% interval", "Recall", "Precision", "Distance, px"]


def scores(detector: Detector, images: Sequence[LabelledImage]) -> list[Score]:
    return [score_kinds(one, detector.detect(one.channels).points)[one.kinds[0]] for one in images]


def figures(detector: Detector, images: Sequence[LabelledImage]) -> list[str]:
    each = scores(detector, images)
    summary, interval = summarise(each), f1_interval(each, [one.subject for one in images])
    return [
        f"{summary.f1:.4f}",
        " to ".join(f"{end:.4f}" for end in interval or ()),
        f"{summary.recall:.4f}",
        f"{summary.precision:.4f}",
        f"{summary.mean_distance_px:.2f}",
    ]


def accuracy() -> None:
    def rows() -> Iterator[list[str]]:
        for modality, name in FOLDERS.items():
            detectors = {
                "Starter model": starter(modality),
                "Classical detector": ClassicalDetector(),
            }
            for method, detector in detectors.items():
                yield [name, method, *figures(detector, load(modality, "validation"))]
        fovea = load_labelled(REAL_DATA / "conemapper", REAL_DATA / "conemapper")
        yield ["ConeMapper's fovea", "Starter model", *figures(starter(Modality.CONFOCAL), fovea)]
        yield ["ConeMapper's fovea", "Classical detector", *figures(ClassicalDetector(), fovea)]

    print_table(["Images", "Detector", *FIGURES], rows())


def robustness() -> None:
    def dice(modality: Modality, change: Callable[[LabelledImage], LabelledImage]) -> str:
        images = [change(image) for image in load(modality, "validation")]
        return f"{summarise(scores(starter(modality), images)).f1:.4f}"

    def rows() -> Iterator[list[str]]:
        for name, change in VARIANTS.items():
            yield [name, *(dice(modality, change) for modality in FOLDERS)]
        for zoom in (0.6, 2.5):
            back = (
                variants.scores_carried_back(starter(one), load(one, "validation"), zoom)
                for one in FOLDERS
            )
            name = f"Resampled by {zoom}, scored in the original"
            yield [name, *(f"{summarise(one).f1:.4f}" for one in back)]
        yield ["Opposite polarity", "", dice(Modality.SPLIT, variants.inverted)]
        yield ["Running up and down", "", dice(Modality.SPLIT, variants.transposed)]
        ramps = (variants.ramp_scores(starter(one), load(one, "validation")) for one in FOLDERS)
        yield ["Montages, scale 0.7 to 2.1", *(f"{summarise(one).f1:.4f}" for one in ramps)]

    print_table(["Starter model's Dice", *FOLDERS.values()], rows())


def partial_labels() -> None:
    random, whole = np.random.default_rng(0), load(Modality.CONFOCAL, "training")
    images = [variants.partly_graded(image, 0.05, random) for image in whole]
    marks, of = (sum(len(image.points) for image in part) for part in (images, whole))
    model = trained("confocal-partial", images)
    row = [f"{marks:,} of {of:,}", *figures(model, load(Modality.CONFOCAL, "validation"))]
    print_table(["Marks trained on", *FIGURES], [row])


def montage() -> None:
    """`coneloop detect` from start to finish, on validation images laid side by side."""
    parts = [image.channels[Modality.CONFOCAL] for image in load(Modality.CONFOCAL, "validation")]
    sheet = np.block([parts[row : row + 16] for row in range(0, len(parts), 16)])

    def row(side_px: int) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "montage.tif")
            repeats = [-(-side_px // side) for side in sheet.shape]
            tifffile.imwrite(path, np.tile(sheet, repeats)[:side_px, :side_px])
            command = [sys.executable, "-m", "backend.cli", "detect", str(path), "--out", folder]
            quiet = [(os.POSIX_SPAWN_DUP2, 2, 1)]
            start = time.perf_counter()
            _, _, usage = os.wait4(
                os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0
            )
            seconds = time.perf_counter() - start
            cones = path.with_suffix(".csv").read_bytes().count(b"\n") - 1
        per_megapixel = seconds / side_px**2 * 1e6
        memory = f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB"
        return [
            f"{side_px:,} px",
            f"{cones:,}",
            memory,
            f"{seconds:.1f} s",
            f"{per_megapixel:.2f} s",
        ]

    print_table(
        ["Side", "Cones", "Peak memory", "Time", "Per megapixel"], map(row, MONTAGE_SIDES_PX)
    )


PARTS = {
    "accuracy": accuracy,
    "robustness": robustness,
    "partial": partial_labels,
    "montage": montage,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
