"""Rebuilds the starter models from the training images of Cunefare et al. (2017).

python -m benchmarks.starters [confocal] [split]
"""

import argparse

from tqdm import tqdm

from benchmarks.cunefare import load
from ml.detection.aa_unet import model
from ml.detection.starters import MODALITIES, starter_path
from ml.detection.train import train
from ml.detection.weights import read_weights
from ml.samples import Modality

STEPS = {Modality.CONFOCAL: 4000, Modality.SPLIT: 10_000}
CREDIT = (
    "Learned from the training images and graders' marks of Cunefare, Fang, Cooper, Dubra, Carroll "
    "and Farsiu, Scientific Reports 7, 6620 (2017): github.com/DavidCunefare/CNN-Cone-Detection, "
    "GPL-2.0."
)


def rebuild(modality: Modality) -> None:
    steps, path = STEPS[modality], starter_path(modality)
    with tqdm(total=steps, desc=modality.value, unit="step", mininterval=10) as bar:
        trained = train(load(modality, "training"), steps=steps, on_progress=lambda _: bar.update())
    trained.save(path)
    model.load(trained.card.replace(credit=CREDIT), read_weights(path)).save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modalities", nargs="*", type=Modality, default=MODALITIES)
    for chosen in parser.parse_args().modalities:
        rebuild(chosen)
