"""The default strategy: the images that stand out as not yet mastered, and then a random draw."""

import math
from collections.abc import Callable, Sequence
from statistics import median_low

from ml.detection.interface import Detector
from ml.samples import Channels
from ml.selection.candidates import Candidate, Choice, in_turns
from ml.selection.signs import (
    Examined,
    Sign,
    compare_repeats,
    compare_with_corrected,
    examine,
    standing_out_from,
)

AT_RANDOM = "Drawn at random from its subject's images."
# The time spent on choosing stays in proportion to that spent on proposing for the chosen.
_EXAMINED_PER_CHOSEN, _MIN_EXAMINED, MAX_EXAMINED = 4, 120, 1000
# The rest of a round is ordinary images, so that the model and the dashboard keep sight of them.
_MAX_SHARE_OF_ROUND = 2 / 3


def unmastered_first(
    drawn: Sequence[Candidate],
    count: int,
    *,
    labelled: Sequence[Candidate],
    detector_for: Callable[[Channels], Detector],
    on_progress: Callable[[int, int], None],
) -> list[Choice]:
    """`drawn` is the pool in the order of a random draw, of which the start is examined."""
    sample = drawn[: min(max(_EXAMINED_PER_CHOSEN * count, _MIN_EXAMINED), MAX_EXAMINED)]
    examined, ungradable = list[Examined](), set[Candidate]()
    for done, candidate in enumerate(sample, start=1):
        if result := examine(candidate, detector_for):
            examined.append(result)
        else:
            ungradable.add(candidate)
        on_progress(done, len(sample))
    compare_repeats(examined)
    compare_with_corrected(examined, labelled)

    outliers = _outliers(examined)
    first = set(in_turns([*outliers][::-1])[: math.ceil(_MAX_SHARE_OF_ROUND * count)])
    reasons = {one: reason for one, reason in outliers.items() if one in first}
    for one in sorted(drawn, key=ungradable.__contains__):
        last_resort = "Little of it seems gradable, but no better image is left."
        reasons.setdefault(one, last_resort if one in ungradable else AT_RANDOM)
    return [Choice(one.id, reason) for one, reason in list(reasons.items())[:count]]


def _outliers(examined: Sequence[Examined]) -> dict[Candidate, str]:
    """Those in which any sign stands out, the worst first, each with its strongest sign."""
    found = []
    for sign in Sign:
        rates = {one.candidate: one.signs[sign] for one in examined if sign in one.signs}
        if not rates:
            continue
        limit, usual = standing_out_from([*rates.values()]), median_low(rates.values())
        words = f"{sign.value}, where {100 * usual:.1f} is usual."
        found += [
            (rate / limit, one, words.format(f"{100 * rate:.0f}"))
            for one, rate in rates.items()
            if rate > limit
        ]
    reasons: dict[Candidate, str] = {}
    for _, one, reason in sorted(found, key=lambda row: -row[0]):
        reasons.setdefault(one, reason)
    return reasons
