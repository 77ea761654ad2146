"""RAC-CNN on the real cone images, and both architectures on simulated rods and cones.

python -m benchmarks.rods [real] [healthy] [achromatopsia]
"""

import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.cunefare import FOLDERS, load, remembered
from benchmarks.markdown import print_table
from benchmarks.models import trained
from ml.crossvalidation import table
from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detector
from ml.points import Kind
from ml.samples import LabelledImage, Modality
from ml.scoring import score_kinds
from ml.simulator import simulate

HEADING = ["Kind", "True positive rate", "False discovery rate", "Dice", "Median Dice"]
TRAINING_SUBJECTS, UNSEEN_SUBJECTS = range(100, 108), range(200, 208)
RECIPES = {
    "RAC-CNN": {"architecture": "rac-cnn", "steps": 800},
    "RAC-CNN, confocal only": {
        "architecture": "rac-cnn",
        "steps": 800,
        "channels": [Modality.CONFOCAL],
    },
    "AA-U-Net": {"architecture": "aa-unet", "steps": 500},
}


def figures(method: str, detector: Detector, images: list[LabelledImage]) -> list[list[str]]:
    scores = [score_kinds(image, detector.detect(image.channels).points) for image in images]
    rows = []
    for row in table(method, scores):
        spreads = (row.true_positive_rate, row.false_discovery_rate, row.dice)
        shown = [f"{one.mean:.4f} ({one.sd or 0:.3f})" if one else "none" for one in spreads]
        rows.append([method, row.kind, *shown, f"{row.dice.median:.4f}" if row.dice else "none"])
    return rows


def real() -> Iterator[list[str]]:
    for modality, name in FOLDERS.items():
        model = trained(f"rac-cnn-{modality}", load(modality, "training"), architecture="rac-cnn")
        validation = load(modality, "validation")
        yield from remembered(f"rods/{modality}", partial(figures, name, model, validation))


def simulated(condition: str) -> Iterator[list[str]]:
    """As in the paper: eight subjects, five pairs each from 3 to 7 degrees, about 115 µm a side."""
    pair = partial(simulate, size_px=256, achromatopsia=condition == "achromatopsia")
    training, unseen = (
        [pair(seed=seed, eccentricity_deg=degrees) for seed in seeds for degrees in range(3, 8)]
        for seeds in (TRAINING_SUBJECTS, UNSEEN_SUBJECTS)
    )
    for method, recipe in RECIPES.items():
        name = f"{condition} {method}"
        model = trained(name, training, simulated=True, **recipe)
        yield from remembered(f"rods/{name}", partial(figures, method, model, unseen))
        if shares := model.card.channel_shares:
            print(
                f"Confocal's share of the fusion weight: cones {shares[0][0]:.0%},", file=sys.stderr
            )
            print(f"rods {shares[1][0]:.0%}", file=sys.stderr)
    yield from figures("Classical", ClassicalDetector([Kind.CONE, Kind.ROD]), unseen)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["real", "healthy", "achromatopsia"]:
        if part == "real":
            print_table(["Real images", *HEADING], real())
        else:
            print_table([f"Simulated, {part}", *HEADING], simulated(part))
