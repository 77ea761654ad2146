"""The default way of selecting images against a random draw, through the product's own loop.

python -m benchmarks.selection [mixed] [confocal] [split]

A simulated grader answers from the sets' marks. Pools hold no validation image.
"""

import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from benchmarks.cunefare import load, remembered
from benchmarks.markdown import print_table
from benchmarks.released import released_starter
from benchmarks.whole_images import among_rods
from ml.detection.classical import ClassicalDetector
from ml.detection.interface import Detector
from ml.detection.load import load_detector
from ml.loop import evaluate, selection_size, train_round
from ml.points import Kind
from ml.samples import LabelledImage, Modality
from ml.selection.candidates import Candidate
from ml.selection.signs import errors_per_cell
from ml.selection.strategies import DEFAULT_STRATEGY, Strategy, select

SEEDS, POOL_IMAGES, STEPS, STEPS_FROM_SCRATCH = range(3), 100, 100, 200
# As large as Cunefare's confocal images, so that an image is as much work in either group.
_CROP_PX = 150
Images = Sequence[LabelledImage]
Result = dict[str, float]


@dataclass(frozen=True)
class Study:
    pool: Images
    # The groups of images that each round's model is scored on.
    groups: Mapping[str, Images]
    start: Path | None
    rounds: Mapping[Strategy, int]


def _drawn(images: Images, count: int, seed: int) -> list[LabelledImage]:
    return [images[n] for n in np.random.default_rng(seed).permutation(len(images))[:count]]


def _cropped(image: LabelledImage, left: int, top: int) -> LabelledImage:
    xy = image.points.xy - (left, top)
    points = image.points[((xy >= 0) & (xy <= _CROP_PX - 1)).all(axis=1)]
    points.xy[:] -= (left, top)
    part = np.s_[top : top + _CROP_PX, left : left + _CROP_PX]
    channels = {one: pixels[part] for one, pixels in image.channels.items()}
    return replace(image, channels=channels, points=points)


def confocal(seed: int) -> Study:
    return Study(
        _drawn(load(Modality.CONFOCAL, "training"), POOL_IMAGES, seed),
        {"validation": load(Modality.CONFOCAL, "validation")[::10]},
        released_starter(Modality.CONFOCAL),
        {Strategy.RANDOM: 2, DEFAULT_STRATEGY: 2},
    )


def mixed(seed: int) -> Study:
    """A tenth is of cones among rods. Those that are scored are of other days and other cones."""
    usual, days = confocal(seed), _drawn(among_rods(), len(among_rods()), seed)
    few = POOL_IMAGES // 10
    learned = [_cropped(day, _CROP_PX * (n % 2), 0) for n, day in enumerate(days[:few])]
    scored = [_cropped(day, left, _CROP_PX) for day in days[few:] for left in (0, _CROP_PX)]
    return Study(
        [*usual.pool[few:], *learned],
        {**usual.groups, "among rods": scored},
        usual.start,
        {Strategy.RANDOM: 4, DEFAULT_STRATEGY: 2},
    )


def split(seed: int) -> Study:
    """From no model, since the starter has learned these images."""
    training = load(Modality.SPLIT, "training")
    aside = sorted({image.subject for image in training})[seed::5]
    return Study(
        _drawn([one for one in training if one.subject not in aside], POOL_IMAGES, seed),
        {
            "validation": load(Modality.SPLIT, "validation")[::2],
            "set aside": [one for one in training if one.subject in aside][::2],
        },
        None,
        {Strategy.RANDOM: 2, DEFAULT_STRATEGY: 2},
    )


class Lab:
    """One project, with its pool, its labelled images and its current model."""

    def __init__(self, study: Study, seed: int, folder: Path) -> None:
        self.study, self.seed, self.folder, self.parent = study, seed, folder, study.start
        self.current: Detector = load_detector(study.start) if study.start else ClassicalDetector()
        self.labelled: list[Candidate] = []
        self.pool = [
            Candidate(
                n, one.subject, partial(dict, one.channels), one.location, one.eccentricity_deg
            )
            for n, one in enumerate(study.pool)
        ]
        self.clicks = 0

    def round(self, strategy: Strategy) -> Result:
        choices = select(
            self.pool,
            selection_size(images=len(self.study.pool), pool=len(self.pool)),
            detector_for=lambda _: self.current,
            labelled=self.labelled,
            strategy=strategy,
            seed=self.seed + len(self.labelled),
        )
        chosen = {choice.id for choice in choices}
        self.labelled = [
            *(replace(one, corrections_per_cell=None) for one in self.labelled),
            *(self._graded(one) for one in self.pool if one.id in chosen),
        ]
        self.pool = [one for one in self.pool if one.id not in chosen]
        # The first model always takes over, or a strategy could end up selecting for no model.
        finished = train_round(
            [self.study.pool[one.id] for one in self.labelled],
            current=self.current if self.parent else None,
            parent=self.parent,
            seed=self.seed,
            steps=STEPS if self.parent else STEPS_FROM_SCRATCH,
        )
        if finished.verdict.takes_over:
            self.current = finished.detector
            self.parent = self.folder / f"{strategy}-{len(self.labelled)}.safetensors"
            finished.detector.save(self.parent)
        return self.result()

    def result(self) -> Result:
        f1s = {
            name: evaluate(self.current, images)[Kind.CONE].f1 or 0
            for name, images in self.study.groups.items()
        }
        return {"images": len(self.labelled), "clicks": self.clicks, **f1s}

    def _graded(self, candidate: Candidate) -> Candidate:
        """A click adds a missed cone, or removes a false one."""
        score = evaluate(self.current, [self.study.pool[candidate.id]])[Kind.CONE]
        clicks = score.false_positives + score.false_negatives
        self.clicks += clicks
        cells = score.true_positives + score.false_negatives
        return replace(candidate, corrections_per_cell=errors_per_cell(clicks, cells))


def run(name: str, seed: int) -> dict[str, list[Result]]:
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(study := STUDIES[name](seed), seed, Path(folder))
        # With no model there is nothing to go by, so the strategies share a random first round.
        results = {"start": [lab.result() if study.start else lab.round(Strategy.RANDOM)]}
        for strategy, rounds in study.rounds.items():
            branch = copy(lab)
            results[strategy] = [branch.round(strategy) for _ in range(rounds)]
    return results


def report(name: str) -> None:
    runs = [remembered(f"selection/{name}-{seed}", partial(run, name, seed)) for seed in SEEDS]
    groups = [key for key in runs[0]["start"][0] if key not in ("images", "clicks")]

    def row(strategy: str, results: Sequence[Result]) -> list[str]:
        each = [[one[group] for group in groups] for one in results]
        f1s = [[summary(one) for one in each] for summary in (min, fmean)]
        return [
            strategy,
            *(f"{fmean(one[work] for one in results):.0f}" for work in ("images", "clicks")),
            *(f"{fmean(values):.4f} ({stdev(values):.4f})" for values in f1s),
            f"{fmean(one['validation'] for one in results):.4f}",
        ]

    print_table(
        [name.title(), "Images", "Clicks", "F1, worst group", "Mean of groups", "Validation"],
        [
            row(strategy, results)
            for strategy in runs[0]
            for results in zip(*(one[strategy] for one in runs), strict=True)
        ],
    )


STUDIES: dict[str, Callable[[int], Study]] = {"mixed": mixed, "confocal": confocal, "split": split}

if __name__ == "__main__":
    for each in sys.argv[1:] or STUDIES:
        report(each)
