"""The ways of choosing images. Pixels are loaded one image at a time, and then let go."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice, zip_longest

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.stats import rankdata

from ml.detection.interface import Detector
from ml.doubt.suspects import doubtful_share
from ml.samples import Channels
from ml.selection.appearance import appearance, window


class Strategy(StrEnum):
    DIVERSE = "diverse"
    RANDOM = "random"
    DOUBT = "doubt"

    @property
    def label(self) -> str:
        return {
            Strategy.DIVERSE: "Doubt with diversity",
            Strategy.RANDOM: "Random, spread across subjects",
            Strategy.DOUBT: "Most doubtful first",
        }[self]


# Neither of the others beat it on held-out subjects: see docs/benchmarks/selection.md.
DEFAULT_STRATEGY = Strategy.RANDOM
# This much eccentricity counts as much as the typical difference in appearance between two images.
_ECCENTRICITY_STEP_DEG = 4.0


@dataclass(frozen=True, eq=False)
class Candidate:
    id: int
    subject: str
    load: Callable[[], Channels]
    # Images of one subject with the same non-empty location are repeats of one patch of retina.
    location: str = ""
    eccentricity_deg: float | None = None


@dataclass(frozen=True)
class Choice:
    id: int
    reason: str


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
    if strategy is Strategy.RANDOM:
        turns = zip(_subject_turns(pool, labelled), range(count), strict=False)
        reason = "Drawn at random from its subject's images."
        return [Choice(pool[indices.pop()].id, reason) for indices, _ in turns]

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


def _subject_turns(pool: Sequence[Candidate], labelled: Sequence[Candidate]) -> Iterator[list[int]]:
    """Subjects take turns, least labelled first. The caller takes one index out of each list."""
    members = defaultdict(list)
    for index, candidate in enumerate(pool):
        members[candidate.subject].append(index)
    done = Counter(candidate.subject for candidate in labelled)
    turns = [[members[who]] * len(members[who]) for who in sorted(members, key=done.__getitem__)]
    return (indices for lap in zip_longest(*turns) for indices in lap if indices is not None)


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
    doubt_rank = rankdata(doubts) / len(pool)
    subjects = {one.subject for one in labelled}
    repeats = Counter((one.subject, one.location) for one in labelled if one.location)
    for indices in _subject_turns(pool, labelled):
        seen = np.array([repeats[pool[index].subject, pool[index].location] for index in indices])
        worth = rankdata(novelty[indices].round(3)) / len(indices) + doubt_rank[indices]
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
