"""Default training on data that is new to the confocal starter of release 0.1.0.

python -m benchmarks.learning [little] [rods] [rpe-16] [rpe]
"""

import sys
import time
from collections.abc import Callable, Sequence

from benchmarks.cunefare import REAL_DATA, load
from benchmarks.markdown import print_table
from benchmarks.released import released_starter
from benchmarks.starters.rpe import UNSEEN, load_rpe
from benchmarks.starters.visits import labelled_visits
from benchmarks.whole_images import TILES, among_rods, counting, marked_by_split
from ml.detection.interface import Detector
from ml.detection.load import load_detector
from ml.folders import load_labelled
from ml.loop import train_round
from ml.samples import LabelledImage, Modality
from ml.simulator import simulate_cones

Images = Sequence[LabelledImage]
# What is learned from, and the sets that the model is then scored on.
Job = tuple[Images, dict[str, Images]]


def _fovea() -> Images:
    return load_labelled(REAL_DATA / "conemapper", REAL_DATA / "conemapper")


def little() -> Job:
    images = load(Modality.CONFOCAL, "training")
    return images[::5], {"Validation, a fifth": load(Modality.CONFOCAL, "validation")[::5]}


def rods() -> Job:
    """No second subject has both rods and labels, so each judge lacks something."""
    simulated = [simulate_cones(eccentricity_deg=1.5, size_px=200, seed=seed) for seed in range(6)]
    return among_rods(), {
        "Another eye, against split detection": [marked_by_split(one) for one in TILES[2:]],
        "Six simulated subjects": simulated,
        "Subject 20053R": labelled_visits("20053R")[::4],
        "ConeMapper's fovea": _fovea(),
    }


def rpe(count: int | None = None) -> Job:
    images = load_rpe("regions")
    seen = [one for one in images if one.subject not in UNSEEN]
    learned = seen[:: len(seen) // count][:count] if count else seen
    return learned, {"Two unseen subjects": [one for one in images if one not in seen]}


def rows(name: str) -> list[list[str]]:
    (images, judges), parent = JOBS[name](), released_starter(Modality.CONFOCAL)
    before, start = load_detector(parent), time.process_time()
    after = train_round(images, current=None, parent=parent).detector
    run = [f"{name}, {len(images)} images", f"{after.card.steps:,}"]
    run.append(f"{time.process_time() - start:.0f} s")
    return [
        [*run, judge, *(shown(one, some) for one in (before, after))]
        for judge, some in judges.items()
    ]


def shown(detector: Detector, images: Images) -> str:
    if images[0].kinds[0] not in detector.card.kinds:
        return "finds none"
    return "{:.4f}, {:+.1%}".format(*counting(detector, images))


JOBS: dict[str, Callable[[], Job]] = {
    "little": little,
    "rods": rods,
    "rpe-16": lambda: rpe(16),
    "rpe": rpe,
}

if __name__ == "__main__":
    heading = ["Job", "Steps", "CPU time", "Scored on", "Dice, count: before", "after"]
    print_table(heading, (row for name in sys.argv[1:] or JOBS for row in rows(name)))
