"""Where two gradings of one image agree, counted only where both graders looked."""

from dataclasses import dataclass

import numpy as np

from backend.annotations.models import Version
from ml.points import Kind, Points
from ml.regions import Region, Shape
from ml.scoring import Score, match


@dataclass(frozen=True)
class Comparison:
    scores: dict[Kind, Score]
    only_first: Points
    only_second: Points


def compare(*, first: Version, second: Version, shape: Shape) -> Comparison:
    """By the scoring protocol, with the first grading as the truth."""
    ours, theirs = Points.from_bytes(first.points), Points.from_bytes(second.points)
    first_region, second_region = Region.from_json(first.region), Region.from_json(second.region)
    scores: dict[Kind, Score] = {}
    only_first, only_second = np.zeros(len(ours), bool), np.zeros(len(theirs), bool)
    ours_counts = second_region.contains(ours.xy, shape)
    theirs_counts = second_region.contains(theirs.xy, shape)
    for kind in Kind:
        if kind.label not in first.kinds or kind.label not in second.kinds:
            continue
        matching = match(ours, theirs, shape, region=first_region, kind=kind)
        hits = matching.hits[ours_counts[matching.hits[:, 0]] & theirs_counts[matching.hits[:, 1]]]
        misses = matching.misses[ours_counts[matching.misses]]
        false = matching.false[theirs_counts[matching.false]]
        only_first[misses] = only_second[false] = True
        scores[kind] = Score(len(hits), len(false), len(misses))
    return Comparison(scores, ours[only_first], theirs[only_second])
