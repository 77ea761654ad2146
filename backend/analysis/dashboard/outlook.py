"""Whether to go on grading: what the next round will cost, and whether the last ones paid.

Both are read off the dashboard's own rows, and so tell nothing that those withhold.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from backend.analysis.dashboard.summaries import Row
from backend.imaging.eccentricity import ALL
from backend.iterations.models import Iteration, TrainedModel

# A round that has only begun is pooled with those before it.
_MIN_IMAGES = 5
# Grading is judged over this many iterations, and over more if they added few labels.
_ITERATIONS, _MIN_GROWTH = 2, 1.2
# It has helped if it took this share off 1 - F1, and at least this much, or off the corrections.
_MIN_SHARE_OF_ERRORS, _MIN_F1_GAIN, _MIN_SHARE_OF_CORRECTIONS = 0.1, 0.001, 0.25


class Trend(StrEnum):
    HELPING = "helping"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Progress:
    trend: Trend
    kind: str
    added_images: int
    f1_before: float
    f1_now: float


@dataclass(frozen=True)
class Forecast:
    per_100_cells: float
    kinds: list[str]
    # 0 where nothing has been corrected yet, and the test images alone speak.
    corrected_images: int


def forecast(
    *, corrections: Sequence[Row], scores: Sequence[Row], in_use: Mapping[str, TrainedModel | None]
) -> Forecast | None:
    """The latest corrections, scaled by how the current model's test errors compare with those of
    the model that was corrected. Before any corrections, its test errors themselves.
    """
    rounds = [row for row in reversed(corrections) if row.get("cells")]
    tested = sorted(scores, key=lambda row: -row["images"])
    channel_set = next((row["channel_set"] for row in (*rounds, *tested)), "")
    if (current := in_use.get(channel_set)) is None:
        return None
    kinds, now = [one.label for one in current.card.kinds], _tested(scores, current.pk, channel_set)
    if not rounds:
        cells = sum(row["true_positives"] + row["false_negatives"] for row in now.values())
        return Forecast(100 * _errors([*now.values()]) / cells, kinds, 0) if cells else None
    images, cells, expected = 0, 0, 0.0
    for row in rounds:
        if images < _MIN_IMAGES and row["channel_set"] == channel_set:
            then = _tested(scores, row["model"], channel_set)
            # Adding 1 keeps a model without a test error from promising a round without any.
            ours, theirs = (
                1 + _errors([one[kind] for kind in now.keys() & then.keys()]) for one in (now, then)
            )
            images, cells = images + row["images"], cells + row["cells"]
            expected += row["per_100_cells"] * row["cells"] * ours / theirs
    return Forecast(expected / cells, kinds, images)


def progress(
    *, iterations: Sequence[Iteration], scores: Sequence[Row], corrections: Sequence[Row]
) -> Progress | None:
    """What the latest labels did for the best F1, of the kind that gained most.

    None while it is too early to tell: one iteration can show a gain, but not that gains are over.
    """
    finished = sorted((one for one in iterations if one.finished_at), key=lambda one: one.number)
    if not finished:
        return None
    channel_set = finished[-1].channel_set
    own = [one for one in finished if one.channel_set == channel_set]
    models = [(0, own[0].parent_id), *((one.labelled_images, one.model_id) for one in own)]
    sizes = sorted({size for size, _ in models})
    earlier = [size for size in sizes[:-_ITERATIONS] if size * _MIN_GROWTH <= sizes[-1]]
    since = max(earlier, default=0)

    before: dict[str, float] = {}
    now: dict[str, float] = {}
    for size, model in models:
        for kind, row in _tested(scores, model, channel_set).items():
            best = before if size <= since else now
            best[kind] = max(best.get(kind, 0), row["f1"] or 0)
    if not (kinds := sorted(before.keys() & now.keys())):
        return None
    helped = [kind for kind in kinds if _is_gain(before[kind], now[kind])]
    kind = max(helped or kinds, key=lambda kind: now[kind] - before[kind])
    # The test images may lack what is still being learned, and so may the earlier models.
    if not helped and (not earlier or _are_falling(corrections) or now.keys() - before.keys()):
        return None
    trend = Trend.HELPING if helped else Trend.STOPPED
    return Progress(trend, kind, sizes[-1] - since, before[kind], now[kind])


def _is_gain(f1_before: float, f1_now: float) -> bool:
    return f1_now - f1_before >= max(_MIN_SHARE_OF_ERRORS * (1 - f1_before), _MIN_F1_GAIN)


def _are_falling(corrections: Sequence[Row]) -> bool:
    rates = [row["per_100_cells"] for row in corrections if row.get("cells")][-2:]
    return len(rates) == 2 and rates[1] < (1 - _MIN_SHARE_OF_CORRECTIONS) * rates[0]


def _tested(scores: Sequence[Row], model_id: int | None, channel_set: str) -> dict[str, Row]:
    """A model's overall scores, by kind."""
    wanted = (model_id, channel_set, ALL)
    return {
        row["kind"]: row
        for row in scores
        if (row["model"], row["channel_set"], row["eccentricity"]) == wanted
    }


def _errors(rows: Sequence[Row]) -> int:
    return sum(row["false_positives"] + row["false_negatives"] for row in rows)
