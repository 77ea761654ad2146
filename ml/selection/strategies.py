"""The ways of choosing images. Pixels are loaded one image at a time, and then let go."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from itertools import islice

import numpy as np
import scipy  # which loads its `stats`, slow to import, on first use
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.detection.interface import Detector
from ml.doubt.suspects import doubtful_share
from ml.samples import Channels
from ml.selection.appearance import appearance, window
from ml.selection.candidates import Candidate, Choice, in_turns, subject_turns
from ml.selection.unmastered import AT_RANDOM, unmastered_first


class Strategy(StrEnum):
    UNMASTERED = "unmastered"
    DIVERSE = "diverse"
    RANDOM = "random"
    DOUBT = "doubt"

    @property
    def label(self) -> str:
        return {
            Strategy.UNMASTERED: "Not yet mastered first, then random",
            Strategy.DIVERSE: "Doubt with diversity",
            Strategy.RANDOM: "Random, spread across subjects",
            Strategy.DOUBT: "Most doubtful first",
        }[self]


# See docs/benchmarks/selection.md.
DEFAULT_STRATEGY = Strategy.UNMASTERED
# This much eccentricity counts as much as the typical difference in appearance between two images.
_ECCENTRICITY_STEP_DEG = 4.0


def select(
    pool: Sequence[Candidate],
    count: int,
    *,
    detector_for: Callable[[Channels], Detector],
    labelled: Sequence[Candidate] = (),
    strategy: Strategy = DEFAULT_STRATEGY,
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Choice]:
    """The most useful image comes first. `labelled` may include those that wait in a queue."""
    if count >= len(pool):
        return [Choice(one.id, "One of the last unlabelled training images.") for one in pool]
    random = np.random.default_rng(seed)
    pool = [pool[index] for index in random.permutation(len(pool))]
    drawn = in_turns(pool, labelled)
    if strategy is Strategy.RANDOM:
        return [Choice(one.id, AT_RANDOM) for one in drawn[:count]]
    if strategy is Strategy.UNMASTERED:
        return unmastered_first(
            drawn,
            count,
            labelled=labelled,
            detector_for=detector_for,
            on_progress=on_progress,
        )

    examined = [*pool, *labelled] if strategy is Strategy.DIVERSE else pool
    doubts, looks = np.zeros(len(pool)), []
    for index, candidate in enumerate(examined):
        channels = window(candidate.load())
        looks.append(appearance(channels))
        if index < len(pool):
            detector = detector_for(channels)
            doubts[index] = doubtful_share(detector.detect(channels), detector.card)
        on_progress(index + 1, len(examined))
    if strategy is Strategy.DIVERSE:
        return list(islice(_diverse(pool, labelled, doubts, np.array(looks)), count))
    return [
        Choice(pool[index].id, f"Number {rank} of {len(pool)} by doubt. {_in_doubt(doubts[index])}")
        for rank, index in enumerate(np.argsort(-doubts, kind="stable")[:count], start=1)
    ]


def _diverse(
    pool: Sequence[Candidate],
    labelled: Sequence[Candidate],
    doubts: NDArray[np.float64],
    looks: NDArray[np.float64],
) -> Iterator[Choice]:
    """In each subject's turn, the image with the best mix of doubt and novelty.

    Its location comes before both: no patch of retina is taken again while another has fewer.
    """
    positions = _positions([*pool, *labelled], looks)
    positions, known = positions[: len(pool)], positions[len(pool) :]
    novelty = KDTree(known).query(positions)[0]
    doubt_rank = scipy.stats.rankdata(doubts) / len(pool)
    subjects = {one.subject for one in labelled}
    repeats = Counter((one.subject, one.location) for one in labelled if one.location)
    for indices in subject_turns(pool, labelled):
        seen = np.array([repeats[pool[index].subject, pool[index].location] for index in indices])
        worth = scipy.stats.rankdata(novelty[indices].round(3)) / len(indices) + doubt_rank[indices]
        index = indices.pop(np.lexsort((-worth, seen))[0])
        chosen = pool[index]
        if chosen.subject not in subjects:
            why = "The first image of its subject."
        elif chosen.location and not seen.min():
            why = "A retinal location that has no labels yet."
        else:
            alike = np.mean(novelty < novelty[index])
            why = f"Its subject's turn. Less like the labelled images than {alike:.0%} of the pool."
        yield Choice(chosen.id, f"{why} {_in_doubt(doubts[index])}")
        subjects.add(chosen.subject)
        repeats[chosen.subject, chosen.location] += bool(chosen.location)
        novelty = np.minimum(novelty, np.linalg.norm(positions - positions[index], axis=1))


def _positions(candidates: Sequence[Candidate], looks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Appearance and eccentricity as one space, in which distance is difference."""
    spread = np.maximum(looks.std(axis=0), 1e-6) * np.sqrt(2 * looks.shape[1])
    degrees = np.array([one.eccentricity_deg for one in candidates], dtype=float)
    unknown = np.isnan(degrees)
    degrees[unknown] = 0 if unknown.all() else np.nanmedian(degrees)
    return np.column_stack([looks / spread, degrees / _ECCENTRICITY_STEP_DEG])


def _in_doubt(share: float) -> str:
    return f"The detector is unsure of {share:.1%} of its points."
