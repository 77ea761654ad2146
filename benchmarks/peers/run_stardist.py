"""StarDist from scratch. Usage: python -m benchmarks.peers.run_stardist train|detect"""

import contextlib
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import keras
import numpy as np
from csbdeep.utils import normalize
from numpy.typing import NDArray
from stardist.models import Config2D, StarDist2D

from benchmarks.peers import protocol

FOLDER = protocol.WORK / "stardist"
WEIGHTS = FOLDER / "last.weights.h5"
LEARNING_RATE = 0.001
SETTINGS = [
    {"prob_thresh": probability, "nms_thresh": overlap}
    for probability in (0.3, 0.4, 0.5, 0.6)
    for overlap in (0.2, 0.3, 0.4)
]


def untrained() -> StarDist2D:
    # A grid of 1 keeps cones of 9 px resolved.
    config = Config2D(
        n_rays=32,
        grid=(1, 1),
        train_patch_size=(protocol.CROP_PX, protocol.CROP_PX),
        train_batch_size=protocol.BATCH,
        train_reduce_lr=None,
        train_tensorboard=False,
    )
    return StarDist2D(config, basedir=None)


def fit() -> None:
    FOLDER.mkdir(exist_ok=True)
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    budget = protocol.Budget()
    model = untrained()

    def follow_the_clock(batch: int, logs: Any) -> None:
        rate = LEARNING_RATE * protocol.annealing(budget.spend_step())
        model.keras_model.optimizer.learning_rate.assign(rate)

    def augment(pixels: NDArray[Any], masks: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        turns, order = random.integers(4), random.choice([1, -1])
        pixels, masks = (np.rot90(array, turns)[::order] for array in (pixels, masks))
        return pixels * random.uniform(0.6, 1.6) + random.uniform(-0.1, 0.1), masks

    training = protocol.samples("training")
    pixels = [normalize(one.pixels, 1, 99.8) for one in training]
    masks = [one.masks for one in training]
    model.prepare_for_training()
    model.callbacks.append(keras.callbacks.LambdaCallback(on_train_batch_end=follow_the_clock))
    with contextlib.suppress(protocol.BudgetSpent):
        model.train(
            pixels, masks, validation_data=(pixels[:2], masks[:2]), augmenter=augment, epochs=1000
        )
    budget.record(FOLDER, version("stardist"))
    model.keras_model.save_weights(WEIGHTS)


def load() -> Callable[..., NDArray[np.float64]]:
    model = untrained()
    model.keras_model.load_weights(WEIGHTS)

    def detect(pixels: NDArray[Any], **setting: float) -> NDArray[np.float64]:
        return protocol.centroids(model.predict_instances(normalize(pixels, 1, 99.8), **setting)[0])

    return detect


if __name__ == "__main__":
    {"train": fit, "detect": lambda: protocol.tune_and_detect(FOLDER, load(), SETTINGS)}[
        sys.argv[1]
    ]()
