"""Default training on data that is new to the confocal starter of release 0.1.0.

python -m benchmarks.learning [little] [rods] [rpe-16] [rpe]
"""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from benchmarks.cunefare import REAL_DATA, load
from benchmarks.markdown import print_table
from benchmarks.released import released_starter
from benchmarks.starters.visits import labelled_visits
from benchmarks.whole_images import among_rods, counting
from ml.detection.load import load_detector
from ml.folders import load_labelled
from ml.loop import train_round
from ml.samples import LabelledImage, Modality

Images = Sequence[LabelledImage]
# What is learned from, and the sets that the model is then scored on.
Job = tuple[Images, dict[str, Images]]
_RPE_UNSEEN = ("0420", "3339")


def _fovea() -> Images:
    return load_labelled(REAL_DATA / "conemapper", REAL_DATA / "conemapper")


def little() -> Job:
    images = load(Modality.CONFOCAL, "training")
    return images[::5], {"Validation, a fifth": load(Modality.CONFOCAL, "validation")[::5]}


def rods() -> Job:
    """No second subject has rods, so other days of the same one are scored."""
    images = among_rods()
    return images[::2], {
        "Other days": images[1::2],
        "Subject 20053R": labelled_visits("20053R")[::4],
        "ConeMapper's fovea": _fovea(),
    }


def rpe(count: int | None = None) -> Job:
    folder = REAL_DATA / "rpe" / "regions"
    images = [
        replace(image, subject=subject.name)
        for subject in sorted(folder.iterdir())
        for image in load_labelled(subject, subject, modality=Modality.CONFOCAL)
    ]
    seen = [one for one in images if one.subject not in _RPE_UNSEEN]
    learned = seen[:: len(seen) // count][:count] if count else seen
    return learned, {"Two unseen subjects": [one for one in images if one not in seen]}


def rows(name: str) -> list[list[str]]:
    (images, judges), parent = JOBS[name](), released_starter(Modality.CONFOCAL)
    before, start = load_detector(parent), time.process_time()
    after = train_round(images, current=before, parent=parent).detector
    run = [f"{name}, {len(images)} images", f"{after.card.steps:,}"]
    run.append(f"{time.process_time() - start:.0f} s")
    return [
        [*run, judge, *("{:.4f}, {:+.1%}".format(*counting(one, some)) for one in (before, after))]
        for judge, some in judges.items()
    ]


JOBS: dict[str, Callable[[], Job]] = {
    "little": little,
    "rods": rods,
    "rpe-16": lambda: rpe(16),
    "rpe": rpe,
}

if __name__ == "__main__":
    heading = ["Job", "Steps", "CPU time", "Scored on", "Dice, count: before", "after"]
    print_table(heading, (row for name in sys.argv[1:] or JOBS for row in rows(name)))
