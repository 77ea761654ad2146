"""Compares the ways of selecting images, through the product's own loop and a simulated grader.

The grader answers from the published marks. Each seed sets other training subjects aside: the
default is chosen on those, and the validation images are scored only to report.
"""

import tempfile
from collections.abc import Sequence
from copy import copy
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

from benchmarks.cunefare import FOLDERS, load, remembered
from benchmarks.markdown import print_table
from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detector
from ml.loop import evaluate, selection_size, train_round
from ml.points import Kind
from ml.samples import LabelledImage, Modality
from ml.selection.strategies import Candidate, Strategy, select

SEEDS, ROUNDS, STEPS = range(3), 3, 200
# Three rounds then use a third of the labels.
PERCENT = 11
ALL_LABELS = "all labels"
Result = dict[str, float]


class Lab:
    """One project, with its pool, its labelled images and its current model."""

    def __init__(self, modality: Modality, seed: int, folder: Path) -> None:
        training = load(modality, "training")
        subjects = sorted({image.subject for image in training})
        aside = subjects[seed::5]
        self.images = [image for image in training if image.subject not in aside]
        self.judges = {
            "aside": [image for image in training if image.subject in aside],
            "validation": load(modality, "validation"),
        }
        if modality is Modality.CONFOCAL:
            # Two of each location's ten repeats.
            self.judges = {name: images[::5] for name, images in self.judges.items()}
        self.seed, self.folder = seed, folder
        self.labelled: list[int] = []
        self.current: Detector = ClassicalDetector()
        self.parent: Path | None = None

    def round(self, strategy: Strategy, percent: float = PERCENT, steps: int = STEPS) -> Result:
        pool = [n for n in range(len(self.images)) if n not in self.labelled]
        choices = select(
            self._candidates(pool),
            selection_size(images=len(self.images), pool=len(pool), percent=percent),
            detector_for=lambda _: self.current,
            labelled=self._candidates(self.labelled),
            strategy=strategy,
            seed=self.seed,
        )
        self.labelled = [*self.labelled, *(choice.id for choice in choices)]
        corrections = _errors_per_image(self.current, [self.images[one.id] for one in choices])
        # The first model always takes over, or a strategy could end up selecting for no model.
        finished = train_round(
            [self.images[n] for n in self.labelled],
            current=self.current if self.parent else None,
            parent=self.parent,
            seed=self.seed,
            steps=steps,
        )
        if finished.verdict.takes_over:
            self.current = finished.detector
            self.parent = self.folder / f"{strategy}-{len(self.labelled)}.safetensors"
            finished.detector.save(self.parent)
        f1s = {name: evaluate(self.current, one)[Kind.CONE].f1 for name, one in self.judges.items()}
        return {"images": len(self.labelled), "corrections": corrections, **f1s}

    def _candidates(self, numbers: Sequence[int]) -> list[Candidate]:
        return [
            Candidate(
                n, one.subject, partial(dict, one.channels), one.location, one.eccentricity_deg
            )
            for n, one in enumerate(self.images)
            if n in numbers
        ]


def _errors_per_image(detector: Detector, images: Sequence[LabelledImage]) -> float:
    summary = evaluate(detector, images)[Kind.CONE]
    return (summary.false_positives + summary.false_negatives) / len(images)


def run(modality: Modality, seed: int) -> dict[str, list[Result]]:
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(modality, seed, Path(folder))
        results = {ALL_LABELS: [copy(lab).round(Strategy.RANDOM, 100, ROUNDS * STEPS)]}
        # With no model there is no doubt to go by, so all strategies share a random first round.
        first = lab.round(Strategy.RANDOM)
        for strategy in Strategy:
            branch = copy(lab)
            results[strategy] = [first, *(branch.round(strategy) for _ in range(ROUNDS - 1))]
    return results


def report(modality: Modality) -> None:
    runs = [
        remembered(f"selection/{modality}-{seed}", partial(run, modality, seed)) for seed in SEEDS
    ]

    def row(name: str, number: int) -> list[str]:
        results = [one[name][number] for one in runs]
        f1s = [[one[judge] for one in results] for judge in ("aside", "validation")]
        return [
            name,
            str(number + 1),
            f"{fmean(one['images'] for one in results):.0f}",
            *(f"{fmean(values):.4f} ({stdev(values):.4f})" for values in f1s),
            f"{fmean(one['corrections'] for one in results):.1f}",
        ]

    later = [row(strategy, number) for number in range(1, ROUNDS) for strategy in Strategy]
    print_table(
        [FOLDERS[modality], "Round", "Images", "F1, set aside", "F1, validation", "Corrections"],
        [row(Strategy.RANDOM, 0), *later, row(ALL_LABELS, 0)],
    )


if __name__ == "__main__":
    for each in FOLDERS:
        report(each)
