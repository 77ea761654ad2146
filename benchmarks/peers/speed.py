"""Coneloop beside Cellpose, in one run. Usage: python -m benchmarks.peers.speed CELLPOSE_PYTHON"""

import subprocess
import sys
import time

import numpy as np

from benchmarks import cunefare
from benchmarks.markdown import print_table
from benchmarks.peers import protocol
from benchmarks.peers.table import own_scores, validation
from ml.detection.load import load_detector
from ml.detection.starters import starter_path
from ml.detection.train import train
from ml.samples import Modality
from ml.scoring import summarise

SIDE_PX = 550
STEP_LADDER = (100, 400, 800, 1600)


def inference(cellpose_python: str) -> list[str]:
    # The real images are 150 px a side, so sixteen of one subject are laid side by side.
    parts = [image.channels[Modality.CONFOCAL] for image in validation()[:32:2]]
    pixels = np.block([parts[row : row + 4] for row in range(0, 16, 4)])[:SIDE_PX, :SIDE_PX]
    np.save(protocol.TIMED_IMAGE, pixels)
    command = [cellpose_python, "-m", "benchmarks.peers.run_cellpose", "time"]
    theirs_s = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    detector = load_detector(starter_path(Modality.CONFOCAL))
    ours_s = protocol.median_seconds(lambda: detector.detect({Modality.CONFOCAL: pixels}))
    what = f"Image to points, {SIDE_PX} x {SIDE_PX}"
    return [what, f"{theirs_s:.3g} s", f"{ours_s:.2g} s", f"{theirs_s / ours_s:.0f}"]


def training() -> list[list[str]]:
    """From images in memory to a tuned model. Cellpose's fixed 15 minutes give no ratio."""
    images, rows = cunefare.load(Modality.CONFOCAL, "training"), []
    for steps in STEP_LADDER:
        start = time.perf_counter()
        detector = train(images, steps=steps)
        spent_s = time.perf_counter() - start
        rows.append([f"{steps:,}", f"{spent_s:.0f} s", f"{summarise(own_scores(detector)).f1:.4f}"])
    return rows


if __name__ == "__main__":
    print_table(["", "Cellpose", "Coneloop", "Times faster"], [inference(sys.argv[1])])
    print_table(["Coneloop's steps from scratch", "Time, with tuning", "Dice"], training())
