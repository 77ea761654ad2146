"""An image that may be chosen, and the turns that subjects take."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ml.samples import Channels


@dataclass(frozen=True, eq=False)
class Candidate:
    id: int
    subject: str
    load: Callable[[], Channels]
    # Images of one subject with the same non-empty location are repeats of one patch of retina.
    location: str = ""
    eccentricity_deg: float | None = None
    # Only of an image that was graded in the latest round: older corrections have been learned.
    corrections_per_cell: float | None = None


@dataclass(frozen=True)
class Choice:
    id: int
    reason: str


def subject_turns(pool: Sequence[Candidate], labelled: Sequence[Candidate]) -> Iterator[list[int]]:
    """Subjects take turns, least labelled first. The caller takes one index out of each list."""
    members = defaultdict(list)
    for index, candidate in enumerate(pool):
        members[candidate.subject].append(index)
    done = Counter(candidate.subject for candidate in labelled)
    turns = [[members[who]] * len(members[who]) for who in sorted(members, key=done.__getitem__)]
    return (indices for lap in zip_longest(*turns) for indices in lap if indices is not None)


def in_turns(pool: Sequence[Candidate], labelled: Sequence[Candidate] = ()) -> list[Candidate]:
    """The whole pool by subjects' turns. Each subject's last image comes first."""
    return [pool[indices.pop()] for indices in subject_turns(pool, labelled)]
