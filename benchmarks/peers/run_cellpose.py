"""Cellpose 3.1 from scratch. Usage: python -m benchmarks.peers.run_cellpose train|detect|time

Cones are about 9 px across. Cellpose would enlarge them to 30 px, which costs it eleven times the
work per cone, so it is told to keep them as they are.
"""

import contextlib
import json
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from cellpose import models, train
from numpy.typing import NDArray
from torch.optim.optimizer import register_optimizer_step_pre_hook

from benchmarks.peers import protocol

FOLDER = protocol.WORK / "cellpose"
WEIGHTS = FOLDER / "weights"
LEARNING_RATE = 0.005
SETTINGS = [
    {"flow_threshold": flow, "niter": steps} for flow in (0.4, 0.8, 0.0) for steps in (50, 200)
]


def fit() -> None:
    FOLDER.mkdir(exist_ok=True)
    torch.manual_seed(0)
    budget = protocol.Budget()

    def follow_the_clock(optimizer: torch.optim.Optimizer, *_: Any) -> None:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * protocol.annealing(budget.spend_step())

    register_optimizer_step_pre_hook(follow_the_clock)
    training = protocol.samples("training")
    # Cellpose's MKL-DNN layout is for inference only.
    network = models.CellposeModel(pretrained_model=False, mkldnn=False).net
    with contextlib.suppress(protocol.BudgetSpent):
        train.train_seg(
            network,
            train_data=[one.pixels for one in training],
            train_labels=[one.masks for one in training],
            channels=[0, 0],
            batch_size=protocol.BATCH,
            bsize=protocol.CROP_PX,
            rescale=False,
            scale_range=0.5,
            save_path=FOLDER,
        )
    budget.record(FOLDER, version("cellpose"))
    network.save_model(WEIGHTS)


def load() -> Callable[..., NDArray[np.float64]]:
    model = models.CellposeModel(pretrained_model=str(WEIGHTS))

    def detect(pixels: NDArray[Any], **setting: float) -> NDArray[np.float64]:
        masks = model.eval(pixels, channels=[0, 0], diameter=model.diam_mean, **setting)[0]
        return protocol.centroids(masks)

    return detect


def time_one_image() -> None:
    detect, pixels = load(), np.load(protocol.TIMED_IMAGE)
    setting = json.loads((FOLDER / "settings.json").read_text())
    print(protocol.median_seconds(lambda: detect(pixels, **setting)))


if __name__ == "__main__":
    steps = {
        "train": fit,
        "detect": lambda: protocol.tune_and_detect(FOLDER, load(), SETTINGS),
        "time": time_one_image,
    }
    steps[sys.argv[1]]()
