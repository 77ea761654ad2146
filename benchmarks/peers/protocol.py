"""What both peers share: their data, their time budget, and how their masks become centres."""

import json
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ml.points import Points
from ml.scoring import score_image, summarise

WORK = Path(__file__).resolve().parent.parent / "work" / "peers"
TIMED_IMAGE = WORK / "timed.npy"
BUDGET_S = 15 * 60
CROP_PX = 64
BATCH = 8


class Sample(NamedTuple):
    name: str
    pixels: NDArray[Any]
    masks: NDArray[np.int32]
    xy: NDArray[np.float64]


def samples(part: str) -> list[Sample]:
    found = []
    for path in sorted((WORK / part).glob("*.npz")):
        with np.load(path) as arrays:
            found.append(Sample(path.stem, arrays["pixels"], arrays["masks"], arrays["xy"]))
    return found


class BudgetSpent(Exception):
    pass


class Budget:
    """Counts from the first training step, so loading and building targets cost a peer nothing."""

    def __init__(self) -> None:
        self.steps = 0

    def spend_step(self) -> float:
        """The share of the budget that is gone."""
        if self.steps == 0:
            self.wall_start, self.cpu_start = time.perf_counter(), time.process_time()
        self.steps += 1
        share = (time.perf_counter() - self.wall_start) / BUDGET_S
        if self.steps % 50 == 0:
            print(f"step {self.steps}, {share:.0%} of the time", flush=True)
        if share >= 1:
            raise BudgetSpent
        return share

    def record(self, folder: Path, version: str) -> None:
        spent = {
            "version": version,
            "steps": self.steps,
            "wall_s": time.perf_counter() - self.wall_start,
            "cpu_s": time.process_time() - self.cpu_start,
        }
        (folder / "training.json").write_text(json.dumps(spent))


def annealing(share: float) -> float:
    """Cellpose's own schedule for 200 epochs, as a factor: warm up, hold, then halve ten times."""
    if share < 0.05:
        return share / 0.05
    return 0.5 ** max(0, np.ceil((share - 0.75) / 0.025))


def median_seconds(work: Callable[[], object]) -> float:
    """The first of four runs only warms up."""
    return float(np.median(timeit.repeat(work, number=1, repeat=4)[1:]))


def centroids(masks: NDArray[np.integer[Any]]) -> NDArray[np.float64]:
    labels = np.unique(masks[masks > 0])
    return np.reshape(ndimage.center_of_mass(masks > 0, masks, labels), (-1, 2))[:, ::-1]


def tune_and_detect(
    folder: Path,
    detect: Callable[..., NDArray[np.float64]],
    settings: Sequence[dict[str, float]],
) -> None:
    """Choose the settings on a tenth of the training images, then mark the validation images."""

    def f1(setting: dict[str, float]) -> float:
        scores = [
            score_image(
                Points.at(one.xy), Points.at(detect(one.pixels, **setting)), one.pixels.shape
            )
            for one in samples("training")[::10]
        ]
        value = summarise(scores).f1 or 0.0
        print(setting, f"training F1 {value:.4f}", flush=True)
        return value

    best = max(settings, key=f1)
    (folder / "settings.json").write_text(json.dumps(best))
    found = {one.name: detect(one.pixels, **best) for one in samples("validation")}
    np.savez(folder / "validation.npz", **found)
